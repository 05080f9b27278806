"""How does a GRU without attention bind Alice's "herself", if it never had her as an object?

Three rivals: the decoder copies the word that it has just written; the encoder turns "herself"
into an object, by name; or the decoder reads the subject's code a second time.

python analyses/binding_without_attention.py [SEEDS]
"""

import sys

import numpy as np
import pandas as pd
import torch

import probe

STATE, LAST = "encoder/layer0/hidden", 3  # all that the decoder is given
Sentences = list[list[str]]


def last_states(run: probe.Run, sentences: Sentences) -> np.ndarray:
    trace = run.trace(sentences)
    return trace[STATE][[rows.stop - 1 for rows in trace.rows()]]


def written(run: probe.Run, sentences: Sentences, shifts: np.ndarray | None = None) -> np.ndarray:
    """The subject and the object in each output, after `shifts` are added to the last states."""
    edit = probe.Edit(STATE, lambda own, at: own + torch.as_tensor(shifts)[at.inputs], LAST)
    outputs = run.predict(sentences, [] if shifts is None else [edit])
    return np.array([[*output.split(), *"-----"][2:5:2] for output in outputs])


def role_codes(run: probe.Run, named: Sentences) -> dict[str, pd.DataFrame]:
    """What each name adds to the last state as the subject, and as the object."""
    words = pd.get_dummies(pd.DataFrame(named, columns=["subject", "verb", "object"]), dtype=float)
    codes = pd.DataFrame(np.linalg.lstsq(words, last_states(run, named))[0], words.columns)
    return {
        role: codes.filter(like=f"{role}_", axis=0).rename(lambda name: name.partition("_")[2])
        for role in ("subject", "object")
    }


def figures(run: probe.Run) -> dict[str, float]:
    train = sorted(list(each.input) for each in run.splits["train"])
    named = [words for words in train if len(words) == 3 and not words[2].endswith("self")]
    codes = role_codes(run, named)  # no reflexive has a part in them
    reflexives = [words for words in train if words[-1] == "herself"]
    women = sorted({words[0] for words in reflexives})
    after = dict(zip(women, women[1:] + women[:1], strict=True))
    old = [words[0] for words in reflexives]
    new = [after[who] for who in old]
    shifts = {role: code.loc[new].values - code.loc[old].values for role, code in codes.items()}
    found = {}
    for kind in ("herself", "X", "bob"):
        before = [[who, verb, who if kind == "X" else kind] for who, verb, _ in reflexives]
        changed = [[after.get(word, word) for word in words] for words in before]
        # Which codes does the encoder itself change, when it is given another subject?
        change = last_states(run, changed) - last_states(run, before)
        both = np.column_stack([shift.ravel() for shift in shifts.values()])
        amounts, (unexplained,), _, _ = np.linalg.lstsq(both, change.ravel())
        for role, amount in zip(shifts, amounts, strict=True):
            found[f"X V {kind}: holds this much of X's {role} code"] = amount
        found[f"X V {kind}: the share that they explain"] = 1 - unexplained / (change**2).sum()
        follows = (new == written(run, before, shifts["subject"]).T).mean(axis=1)
        found[f"X V {kind}, given Y's subject code: writes Y as subject"] = follows[0]
        found[f"X V {kind}, given Y's subject code: writes Y as object"] = follows[1]

    to_alice = codes["subject"].loc["alice"].values - codes["subject"].loc[old].values
    held = found["X V herself: holds this much of X's subject code"]
    for how, times in {"once": 1, "as strongly": held}.items():
        is_alice = written(run, reflexives, times * to_alice)[:, 1] == "alice"
        found[f"X V herself, given Alice's subject code {how}: writes her"] = is_alice.mean()
    found["alice V herself: right"] = run.accuracy["reflexive"]
    objects = [list(each.input) for each in run.splits["object"] if each.input[0] != "alice"]
    subject, argument = written(run, objects).T
    found["X V alice: writes her as object"] = np.mean(argument == "alice")
    found["X V alice: writes her as subject"] = np.mean(subject == "alice")
    found["X V alice: writes X as object"] = np.mean(argument == [words[0] for words in objects])
    return found


seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
task, folder = probe.Reflexive(experiment="5a"), "checkpoints/binding/5a-gru-none"
settings = {"cell": "gru", "attention": "none", "record": False, "resume": True}
runs = [probe.train(task, seed=seed, out=f"{folder}-{seed}", **settings) for seed in seeds]

print(pd.DataFrame({f"seed {run.seed}": figures(run) for run in runs}).round(2).to_string())
rereading = probe.analyze("intervention", runs, site="decoder/written", position=2, pairs=100)
for run, found in zip(runs, rereading.runs, strict=True):
    (patch,) = found["map"]["subject"]["patches"]
    follows = (patch["into_base"] + patch["into_source"]) / 2
    print(f"Seed {run.seed}: told that it wrote Y for X, it repeats Y in {follows:.0%}.")
result = probe.analyze("intervention", runs, method="subspace", position=-1)
print(result.tables["runs"].to_string(index=False))
print(*result.findings, result.save("reports/binding-without-attention"), sep="\n")
