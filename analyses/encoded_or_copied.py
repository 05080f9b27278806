"""Without attention, Alice fails as a new transitive subject. Is she not encoded, or not copied?

The encoder's last state is all that the decoder is given. It may lack her, hold her in a code of
her own, or hold her as it does other names while the decoder will not write her there.

python analyses/encoded_or_copied.py [SEEDS]
"""

import sys

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import RidgeClassifier

import probe

PARTS = ("encoder/layer0/hidden", "encoder/layer0/cell")  # only an LSTM has the second
LAST = 3
SUBJECT = 2  # its step in "see ( alice , bob )"
OTHERS = 5
Sentences = list[list[str]]


def parts_of(run: probe.Run) -> list[str]:
    return [part for part in PARTS if part in run.sites]


def last_states(run: probe.Run, sentences: Sentences) -> np.ndarray:
    trace = run.trace(sentences)
    ends = [rows.stop - 1 for rows in trace.rows()]
    return np.hstack([trace[part][ends] for part in parts_of(run)])


def replacing(part: str, values: np.ndarray) -> probe.Edit:
    return probe.Edit(part, lambda _, at: torch.as_tensor(values)[at.inputs], LAST)


def written(run: probe.Run, sentences: Sentences, shifts: np.ndarray | None = None) -> np.ndarray:
    """The subject and the object in each output, after `shifts` are added to the last states."""
    edits = []
    if shifts is not None:
        # Replaced, since a shift of an LSTM's cell would also reach its hidden state.
        parts, states = parts_of(run), last_states(run, sentences) + shifts
        edits = list(map(replacing, parts, np.hsplit(states, len(parts))))
    outputs = run.predict(sentences, edits)
    return np.array([[*output.split(), *"-----"][2:5:2] for output in outputs])


def is_alice(prefix: tuple[str, ...]) -> bool:
    return prefix[0] == "alice"


def figures(run: probe.Run) -> dict[str, float]:
    train = sorted(list(each.input) for each in run.splits["train"])
    alices = [list(each.input) for each in run.splits["withheld"] if each.input[2] != "alice"]
    hosts = [words for words in train if len(words) == 3 and words[2] != "alice"]
    hosts = hosts[:: len(hosts) // len(alices)]
    subject, argument = written(run, alices).T
    objects = np.array([words[2] for words in alices])
    is_named = objects != "herself"
    found = {
        "writes her as subject": np.mean(subject == "alice"),
        "writes its commonest subject": pd.Series(subject).value_counts().max() / len(subject),
        "writes a named object as subject": np.mean((subject == objects)[is_named]),
        "writes her as object, for another name": np.mean(argument[is_named] == "alice"),
    }

    # Is she lost?
    asked = {"method": "erasure", "variable": is_alice, "input": alices + hosts}
    (erasure,) = probe.analyze("intervention", run, **asked).runs[0]["erasure"].values()
    found["a classifier tells her sentences from others"] = erasure["before"]["decoded"]
    found["a guess does"] = erasure["guessed"]

    # Is she there as others are? Each name is known here from intransitive sentences alone.
    states, subjects = last_states(run, train), np.array([words[0] for words in train])
    is_short = np.array([len(words) == 2 for words in train])
    code = {name: states[is_short & (subjects == name)].mean(axis=0) for name in set(subjects)}
    names = ["alice", *sorted(set(subjects) - {"alice"})[:OTHERS]]
    centre = np.mean(list(code.values()), axis=0)
    size = {name: np.linalg.norm(code[name] - centre) for name in names}
    usual_size = np.mean([size[name] for name in names[1:]])
    rows = []
    for name in names:
        unseen = ~is_short & (subjects == name)
        reader = RidgeClassifier(class_weight="balanced").fit(states[~unseen], subjects[~unseen])
        read = reader.predict(last_states(run, alices) if name == "alice" else states[unseen])
        row = {"read by a classifier of subjects": np.mean(read == name)}
        others = [words for words in hosts if name not in words]
        shifts = np.array([code[name] - code[words[0]] for words in others])
        # Is her code just too weak? Give her the others' size, and them hers; then far more.
        other_size = usual_size if name == "alice" else size["alice"]
        scales = {"its size": 1, "the sizes exchanged": other_size / size[name], "4 × its size": 4}
        for how, scale in scales.items():
            scaled = shifts + (scale - 1) * (code[name] - centre)
            is_written = written(run, others, scaled)[:, 0] == name
            row[f"written as subject, given that code at {how}"] = is_written.mean()
        rows.append(row | {"size of that code": size[name]})
    for label, shares in pd.DataFrame(rows).items():
        found |= {f"{label}: Alice": shares[0], f"{label}: others": shares[1:].mean()}

    # Does any of it reach the output?
    for label, sentences in (("she is the subject", alices), ("she is absent", hosts)):
        logits = np.array([each[SUBJECT] for each in run.logits(sentences)])
        ranks = (logits >= logits[:, [run.classes.index("alice")]]).sum(axis=1)
        found[f"her median rank as subject, where {label}"] = np.median(ranks)
    return found


seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
task, columns = probe.Reflexive(experiment="4a"), {}
settings = {"attention": "none", "record": False, "resume": True}
for cell in ("srn", "gru", "lstm"):
    for seed in seeds:
        folder = f"checkpoints/binding/4a-{cell}-none-{seed}"
        run = probe.train(task, cell=cell, seed=seed, out=folder, **settings)
        columns[f"{cell} {seed}"] = figures(run)
print("In alice V Y, which no network was trained on:")
print(pd.DataFrame(columns).round(2).to_string())
