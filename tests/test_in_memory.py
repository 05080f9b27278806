"""Examples given from Python read as they would from a file."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import probe
from probe import ProbeError
from probe.formats.sheet import read_sheet
from probe.runs.stimuli import read_stimuli

PAIRS = [(f"{a} {b} {c}", str(int(a == c))) for a in "xyz" for b in "xyz" for c in "xyz"]
INPUTS, TARGETS = map(list, zip(*PAIRS, strict=True))
GIVEN = {
    "pairs": lambda: {"file": PAIRS},
    "pairs as lists": lambda: {"file": [list(pair) for pair in PAIRS]},
    "pairs of tokens": lambda: {"file": [(text.split(), int(label)) for text, label in PAIRS]},
    "a generator": lambda: {"file": zip(INPUTS, TARGETS, strict=True)},
    "dicts": lambda: {"file": [{"text": text, "label": label} for text, label in PAIRS]},
    "columns": lambda: {"file": {"input": INPUTS, "target": TARGETS}},
    "a DataFrame": lambda: {"file": pd.DataFrame({"label": TARGETS, "sentence": INPUTS})},
    "a DataFrame with no names": lambda: {"file": pd.DataFrame(PAIRS)},
    "strings and an array": lambda: {"file": INPUTS, "targets": np.array(TARGETS, dtype=int)},
    "tokens and a series": lambda: {
        "file": [text.split() for text in INPUTS],
        "targets": pd.Series(TARGETS),
    },
}


@pytest.mark.parametrize("form", GIVEN)
def test_data_from_python_is_the_data_of_the_file(form):
    Path("d.tsv").write_text("".join(f"{text}\t{label}\n" for text, label in PAIRS))
    assert probe.Data(**GIVEN[form]()).loaded().tables == probe.Data("d.tsv").loaded().tables


def test_a_run_of_lists_keeps_its_named_sets_and_opens_again():
    frame = pd.DataFrame(PAIRS[24:], columns=["input", "target"])
    task = probe.Data(PAIRS[:18], dev=PAIRS[18:21], test={"test": PAIRS[21:24], "late": frame})
    run = probe.load(probe.train(task, epochs=1, hidden=4, record=False).path)
    sizes = {name: len(split) for name, split in run.splits.items()}
    assert sizes == {"train": 18, "dev": 3, "test": 3, "late": 3}
    with pytest.raises(ProbeError, match="<examples> was given from Python"):
        probe.train(run.task)


PHRASES = ["Ann 's child", "Bill 's enemy"]


@pytest.mark.parametrize(
    "given",
    [
        ["Ann's child", "bill's enemy"],
        [phrase.split() for phrase in PHRASES],
        [tuple(phrase.split()) for phrase in PHRASES],
        pd.Series(PHRASES),
        pd.DataFrame({"item": [1, 2], "Sentence": PHRASES}),
    ],
    ids=["strings", "lists", "tuples", "series", "frame"],
)
def test_stimuli_without_targets_take_the_tasks(exact, given, caplog):
    caplog.set_level(logging.INFO, "probe")
    examples = read_stimuli(exact, given)
    assert examples == [exact.task.example(phrase.split()) for phrase in PHRASES]
    assert "Targets: 2 from the task." in caplog.text


def test_stimuli_keep_their_own_targets_and_say_so(exact, caplog):
    caplog.set_level(logging.INFO, "probe")
    wrong = "Ann" if exact.task.answer(("Ann", "'s", "child")) != ("Ann",) else "Bill"
    examples = read_stimuli(exact, [(PHRASES[0], wrong), (PHRASES[1], None)])
    assert examples[0].target == (wrong,)
    assert "1 from column `target` of the list, 1 from the task" in caplog.text
    assert read_stimuli(exact, examples) == examples


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["Ann", ("Ann 's child", "Bill")], "item 2: give every item"),
        (["Ann", ""], "item 2: it is empty"),
        (["Ann", "Zed"], "'Zed' in the list, item 2"),
        ([], "no examples"),
        (3, "Expected a file, a list"),
    ],
)
def test_a_bad_item_is_named(exact, given, message):
    with pytest.raises(ProbeError, match=message):
        read_stimuli(exact, given)


def test_any_table_gives_its_header_and_rows():
    frame = pd.DataFrame({"Good": ["a b"], "Bad": ["b a"], "item": [7]})
    frame.to_csv("t.csv", index=False, sep=";")
    frame.to_excel("t.xlsx", index=False)
    frame.to_json("t.json")
    for source in (frame, frame.to_dict("records"), "t.csv", "t.xlsx", "t.json"):
        sheet = read_sheet(source, ["good", "bad"])
        assert sheet.header == ["Good", "Bad", "item"]
        assert [row.cells for row in sheet.rows] == [["a b", "b a", "7"]]
