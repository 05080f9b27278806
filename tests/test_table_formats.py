"""Examples as R, pandas, Excel and the field's benchmarks write them."""

from itertools import product
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import torch

import probe
from probe import ProbeError
from probe.formats.parallel import targets_beside
from probe.formats.table import Columns, read_table
from probe.tasks.base import Example
from probe.training.plan import Plan

PAIRS = [("a b", "1"), ("b b a", "0"), ("NA", "1")]
FRAME = pd.DataFrame(PAIRS, columns=["input", "target"])
STRINGS = ["".join(letters) for size in (2, 3, 4) for letters in product("xy", repeat=size)]
QUICK = ["--epochs", 1, "--hidden", 4, "--json"]


def written(name, lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines))
    return name


def pairs(file, **keywords):
    entries = read_table(file, Columns(), **keywords).entries
    return [(" ".join(entry.input), " ".join(entry.target)) for entry in entries]


@pytest.mark.parametrize("orient", ["columns", "records", "index", "split", "values", "table"])
@pytest.mark.parametrize("indent", [0, 2])
def test_every_shape_of_json_that_pandas_writes(orient, indent):
    FRAME.to_json("d.json", orient=orient, indent=indent)
    assert pairs("d.json") == PAIRS


@pytest.mark.parametrize("separator", ["\t", " ", ","])
def test_rs_row_names_are_left_out(separator):
    rows = [("input", "target"), *((number, *pair) for number, pair in enumerate(PAIRS, 1))]
    lines = [separator.join(f'"{cell}"' for cell in row) for row in rows]
    assert pairs(written("d.tsv", lines)) == PAIRS
    if separator != " ":
        assert pairs(written("d.tsv", [line + separator for line in lines])) == PAIRS
        assert pairs(written("d.tsv", [lines[0] + separator, *lines[1:]])) == PAIRS


def test_deep_nesting_is_refused_by_its_line():
    for depth in (30, 600, 100_000):
        deep = '{"input": ' + "[" * depth + "]" * depth + ', "target": "x"}'
        with pytest.raises(ProbeError, match="line 2: it is nested too deeply"):
            pairs(written("d.jsonl", ['{"input": "a", "target": "x"}', deep]))


def test_an_example_whose_class_is_called_target_is_no_header():
    rows = [
        (" ".join(text), "target" if n in (6, 9) else "filler") for n, text in enumerate(STRINGS)
    ]
    for some in (rows, rows[:8], rows[6:]):
        assert pairs(written("d.tsv", map("\t".join, some))) == some


def test_a_first_row_that_may_be_a_header_is_pointed_out(caplog):
    file = written("d.tsv", ["lemma\tform", "walk\twalked", "talk\ttalked"])
    summary = read_table(file, Columns()).summary()
    assert "no header found" in summary and summary.endswith("The first: lemma → form")
    assert "--input-column" in caplog.text
    assert len(read_table(file, Columns("lemma", "form")).entries) == 2


def test_abbadingo_is_checked_against_its_own_counts(caplog):
    lines = ["4 2", "1 2 a b", "1 0", "0 3 b b a", "1 1 NA"]
    assert pairs(written("d.txt", lines)) == PAIRS
    assert "line 3: the empty string is left out" in caplog.text
    with pytest.raises(ProbeError, match="promises 4 examples, and 3 follow"):
        pairs(written("d.txt", lines[:-1]))
    with pytest.raises(ProbeError, match="line 5: it is not a label, a length"):
        pairs(written("d.txt", [*lines[:-1], "1 2 a"]))


def test_a_workbook_is_read_as_excel_shows_it(caplog):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the pilot"])
    sheet = book.create_sheet("items")
    for row in (["List A"], [], ["Input", "Target"], [11, True], ["NA", 2.0]):
        sheet.append(row)
    sheet["A4"].number_format = "0000"
    book.save("d.xlsx")
    assert pairs("d.xlsx") == [("0011", "TRUE"), ("NA", "2")]
    assert "only the sheet items is read" in caplog.text
    sheet["A3"], sheet["B3"] = "Sentence", "Remark"
    book.save("d.xlsx")
    assert pairs("d.xlsx", targets_needed=False) == [("0011", ""), ("NA", "")]
    with pytest.raises(ProbeError, match="cannot be read as an Excel workbook"):
        pairs(written("d.xlsx", ["input,target"]))


def test_nothing_in_a_parallel_file_is_special():
    rows = [("input", "target"), ('say " a , b', "a ; b"), ("IN: a , OUT: b", "{ , }")]
    inputs, targets = map(written, ("d.src", "d.tgt"), zip(*rows, strict=True))
    assert pairs(inputs, targets=targets) == rows


@pytest.mark.parametrize(
    ("targets", "message"),
    [(["x", "y"], "3 inputs in d.src, but 2 targets"), (["x", "", "z"], "d.tgt, line 2")],
)
def test_parallel_files_must_match(targets, message):
    with pytest.raises(ProbeError, match=message):
        pairs(written("d.src", "abc"), targets=written("d.tgt", targets))


@pytest.mark.parametrize(
    "names",
    [
        "train.src train.tgt more/test_long.src more/test_long.tgt",
        "src-train.txt tgt-train.txt src-val.txt tgt-val.txt",
        "train/in.txt train/out.txt dev/in.txt dev/out.txt",
        "in/train.txt out/train.txt in/dev.txt out/dev.txt",
        "train.txt train.labels.txt dev.txt dev.labels.txt",
    ],
)
def test_other_sets_find_their_targets_by_the_same_pattern(names):
    inputs, targets, file, expected = (Path(written(name, "a")) for name in names.split())
    assert targets_beside(file, inputs, targets) == expected.absolute()
    expected.unlink()
    with pytest.raises(ProbeError, match="No targets were found"):
        probe.Data(inputs, dev=file, targets=targets).loaded()


def test_parallel_files_train_and_are_scored(cli):
    for name, strings in (("train", STRINGS[4:]), ("test", STRINGS[:4])):
        written(f"{name}.src", (" , ".join(text) for text in strings))
        written(f"{name}.tgt", (" ".join(reversed(text)) for text in strings))
    files = ["train.src", "--targets", "train.tgt", "--test", "test.src"]
    run = probe.load(cli("train", "data", *files, *QUICK).json["run"])
    assert run.splits["test"][1] == Example(("x", ",", "y"), ("y", "x"))
    reply = cli("evaluate", run.path, "--input", "test.src", "--targets", "test.tgt", "--json")
    assert "Targets: 4 from test.tgt." in reply.err
    assert list(pd.read_csv(reply.json["csv"])["target"]) == ["x x", "y x", "x y", "y y"]


def test_unspaced_strings_are_cut_by_the_flag_and_warned_of_without_it(cli):
    file = written("d.tsv", (f"{text}\t{'xy' in text}" for text in STRINGS))
    assert "--tokens characters" in cli("train", "data", file, *QUICK).err
    assert "--tokens" not in cli("train", "data", file, "--tokens", "words", *QUICK).err
    model = torch.nn.ModuleDict({"rnn": torch.nn.GRU(2, 4), "out": torch.nn.Linear(4, 2)})
    torch.save(model.state_dict(), "w.pt")
    for command in (["train", "data", file, *QUICK], ["import", "w.pt", "--task", file, "--json"]):
        run = probe.load(cli(*command, "--tokens", "characters").json["run"])
        vocabulary = run.manifest.vocabulary
        assert (list(vocabulary.inputs), list(vocabulary.outputs)) == (
            ["x", "y"],
            ["False", "True"],
        )


@pytest.mark.parametrize(
    ("target_of", "model", "first"),
    [
        (lambda text: text.upper(), None, ("X", "X")),
        (lambda text: "".join(sorted(text)), None, ("x", "x")),
        (lambda text: f"from-{text[0]}", None, ("from-x",)),
        (lambda text: f"EX {text.upper()}", None, ("EX", "XX")),
        (lambda text: text.upper(), "classifier", ("XX",)),
        (lambda text: text[0] + "!", "encoder-decoder", ("x", "!")),
    ],
)
def test_targets_are_cut_into_characters_unless_they_are_classes(target_of, model, first):
    task = probe.Data([(s, target_of(s)) for s in STRINGS], tokens="characters", model=model)
    assert task.loaded().tables["train"][0].target == first


def test_stimuli_say_what_they_were_taken_for_and_where_their_targets_are_from(cli, exact):
    wrong = "Ann" if exact.task.answer(("Ann", "'s", "child")) != ("Ann",) else "Bill"
    titled = ["Pilot list A,,", "item,condition,sentence", "1,a,Ann's child"]
    pd.DataFrame({"Sentence": ["Ann's child"], "Expected": [wrong]}).to_excel("s.xlsx", index=False)
    for file, said, accuracy in [
        (written("s.csv", titled), "Targets: 1 from the task.", 1),
        ("s.xlsx", "Targets: 1 from column `Expected` of s.xlsx.", 0),
    ]:
        reply = cli("evaluate", exact.path, "--input", file, "--json")
        assert said in reply.err and "The first: Ann's child" in reply.err
        assert list(reply.json["runs"][0]["accuracy"].values()) == [accuracy]


def test_the_keys_of_studies_stay_as_they_were_released():
    written("d.tsv", ["a b\t1", "b a\t0"])
    written("m.dot", ['digraph { i -> p; p -> q [label="b/x"]; q -> p [label="a, b/y"] }'])
    tasks = [probe.Data("d.tsv"), probe.Automaton("m.dot"), probe.Automaton("tomita-3")]
    assert [Plan.of(task, {}).key for task in tasks] == [
        "580cca3fed93",
        "49b94fb7a1fb",
        "e1c0082f526f",
    ]


def test_rs_row_names_are_left_out_beside_an_empty_column_or_a_single_one():
    rows = (f'"{n}"\t"{text}"\t"{target}"\t' for n, (text, target) in enumerate(PAIRS, 1))
    assert pairs(written("d.tsv", ['"input"\t"target"\t"note"', *rows])) == PAIRS
    numbered = (f"{n},{text},{target}," for n, (text, target) in enumerate(PAIRS, 1))
    assert pairs(written("d.csv", ["id,input,target", *numbered])) == PAIRS
    single = written("d.txt", ['"x"', '"1" "0 1"', '"2" "1 1"'])
    assert pairs(single, targets_needed=False) == [("0 1", ""), ("1 1", "")]


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        (["V1,V2", "a b,1"], "`V1 → V2` is an example"),
        (["0,1", "a b,1"], "`0 → 1` is an example"),
        (["0,1", "1 0,1"], None),
        (["input,target", "1.01101E+15,1"], "line 2: `1.01101E+15` looks like a string of digits"),
        (["input,target", "\"['a', 'b']\",1"], "looks like a Python list"),
        (["input,target", "[ a ],1"], None),
        (["input\ttarget", '"a', 'b"\t1'], "line 2: a quote opens here"),
        (["input\ttarget", '" a\t1', 'b "\t1', '"a"\t"b"'], None),
    ],
)
def test_what_an_export_has_changed_is_pointed_out(lines, warning, caplog):
    pairs(written("d.txt", lines), targets_needed=False)
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize(
    ("value", "warning"),
    [
        (10110110101101101011, "A3 is a number, of which Excel keeps only 15 digits"),
        ('=A2&" b"', "A3 is a formula with no saved value"),
        ("#NAME?", "A3 holds one of Excel's errors"),
        ("10110110101101101011", None),
    ],
)
def test_a_cell_that_is_not_what_was_typed_is_pointed_out(value, warning, caplog):
    book = openpyxl.Workbook()
    for cell in ("input", "a_x000D_\nb", value):
        book.active.append([cell])
    book.save("d.xlsx")
    assert pairs("d.xlsx", targets_needed=False)[0] == ("a b", "")
    assert warning in caplog.text if warning else not caplog.text
