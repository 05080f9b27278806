"""What makes an SRN with attention look at the subject when it writes a reflexive's argument?

Attention at that step is a match between a query, the decoder's last state, and keys, the
encoder's states. Each is taken from "X sees herself" or from "X sees Y", to see which decides.

python analyses/why_it_attends.py [SEEDS]
"""

import sys
from itertools import product

import pandas as pd
import torch

import probe

ARGUMENT = 4  # its step in "see ( alice , alice )"
QUERY = "decoder/layer0/hidden", ARGUMENT - 1
OBJECT_KEY, END_KEY = ("encoder/layer0/hidden", 2), ("encoder/layer0/hidden", 3)
Sentences = list[list[str]]


def patch(run: probe.Run, site: str, position: int, donors: Sentences) -> probe.Edit:
    trace = run.trace(donors)
    rows = [each.start + position for each in trace.rows(run.sites[site].side)]
    values = torch.as_tensor(trace[site][rows])
    return probe.Edit(site, lambda own, at: values[at.inputs], position)


def attention(run: probe.Run, sentences: Sentences, edits: list[probe.Edit]) -> torch.Tensor:
    """[sentences, positions], as the argument is written."""
    seen = []

    def watch(weights: torch.Tensor, at: object) -> torch.Tensor:
        seen.append(weights)
        return weights

    run.predict(sentences, [*edits, probe.Edit("attention", watch, ARGUMENT)])
    return torch.cat(seen)


def conditions(run: probe.Run) -> dict[str, torch.Tensor]:
    inputs = sorted(list(each.input) for each in run.splits["train"])
    reflexives = [words for words in inputs if words[-1] == "herself"]
    women = sorted({who for who, _, _ in reflexives})
    other = dict(zip(women, women[1:] + women[:1], strict=True))
    named = [[who, verb, other[who]] for who, verb, _ in reflexives]
    kinds, found = {"herself": reflexives, "name": named}, {}
    for query, key, end in product(kinds, repeat=3):
        places = {QUERY: query, OBJECT_KEY: key, END_KEY: end}
        edits = [patch(run, *place, kinds[kind]) for place, kind in places.items()]
        label = f"query: {query}, object's key: {key}, end's key: {end}"
        found[label] = attention(run, reflexives, edits)
    # A query that asked for the name just written would miss the subject here.
    of_others = [[other[who], verb, word] for who, verb, word in reflexives]
    edits = [patch(run, *QUERY, of_others)]
    found["query: another subject's"] = attention(run, reflexives, edits)
    left = attention(run, named, []).index_fill(1, torch.tensor(OBJECT_KEY[1]), 0)
    found["X V Y, of the weight that Y leaves"] = left / left.sum(dim=1, keepdim=True)
    alices = [list(each.input) for each in run.splits["reflexive"]]
    found["alice V herself, unpatched"] = attention(run, alices, [])
    return found


def on_subject(weights: torch.Tensor) -> str:
    is_most = weights.argmax(dim=1) == 0
    return f"{weights[:, 0].mean():.2f} ({is_most.float().mean():.0%})"


seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
task, folder = probe.Reflexive(experiment="4a"), "checkpoints/binding/4a-srn-multiplicative"
settings = {"cell": "srn", "attention": "multiplicative", "record": False, "resume": True}
runs = [probe.train(task, seed=seed, out=f"{folder}-{seed}", **settings) for seed in seeds]

print("The mean weight on the subject (and how often it is the most), as the argument is written:")
table = {
    f"seed {run.seed}": {label: on_subject(each) for label, each in conditions(run).items()}
    for run in runs
}
print(pd.DataFrame(table).to_string())
result = probe.analyze("intervention", runs, method="map", pairs=60)
for run, found in zip(runs, result.runs, strict=True):
    patches = pd.DataFrame(found["map"]["object"]["patches"]).set_index(["site", "position"])
    follows = patches.loc[("decoder/attention", ARGUMENT), "into_source"]
    print(f"Seed {run.seed}: with a reflexive's attention, X V Y gives X in {follows:.0%}.")
print(*result.findings, result.save("reports/why-it-attends"), sep="\n")
