import contextlib
import csv
import json
import tempfile
from pathlib import Path

import pytest
from helpers import TINY
from hypothesis import example, given
from hypothesis import strategies as st

import probe
from probe import ProbeError
from probe.formats.table import Columns, read_table

PAIRS = [("NA 01", "é"), ("null é", "01"), ("None", "NA")]
CLEAN = "input\ttarget\nNA 01\té\nnull é\t01\nNone\tNA\n"
SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "decomposed accents": CLEAN.replace("é", "e\u0301").encode(),
    "commas": CLEAN.replace("\t", ",").encode(),
    "semicolons": ("sep=;\n" + CLEAN.replace("\t", ";")).encode(),
    "quoted": '"input","target"\n"NA 01","é"\n"null\né" , "01"\nNone,"NA"'.encode(),
    "blank rows": ("\n" + CLEAN.replace("\n", "\n\t\n\n")).encode(),
    "title": ("My data, version 2\n\n" + CLEAN).encode(),
    "letter case and spaces": " Target ; INPUT ;\né ;  NA  01;\n01;null\xa0é ;\nNA;None;".encode(),
    "no header": CLEAN.partition("\n")[2].encode(),
    "scan": "".join(f"IN: {a} OUT: {b}\n" for a, b in PAIRS).encode(),
    "json lines": "\n".join(json.dumps({"text": a.split(), "label": b}) for a, b in PAIRS).encode(),
}


def read(content, folder=Path(), **columns):
    path = folder / "data.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, Columns(**columns)).entries


def pairs(examples):
    return [(" ".join(example.input), " ".join(example.target)) for example in examples]


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_as_a_clean_one(form):
    assert pairs(read(SAVED[form])) == PAIRS


@pytest.mark.parametrize("text", ["→→\ta\n→aε a→ →aa →a→ε\tε\n", "ßüöö üßa üßa\ta\nööü\tü\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32"])
def test_text_that_looks_like_no_language_is_not_taken_for_another_encoding(text, encoding):
    assert pairs(read(text.encode(encoding))) == [tuple(x.split("\t")) for x in text.splitlines()]


def test_a_quote_in_tsv_is_a_token():
    assert pairs(read('say " a\tx\n" b\ty\n')) == [('say " a', "x"), ('" b', "y")]


def test_three_columns_need_a_flag_unless_one_is_a_mere_tag():
    with pytest.raises(ProbeError, match="--target-column"):
        read("a\tx\tp\nb\ty\tq\n")
    assert pairs(read("a\tx\tp\nb\ty\tq\n", target="3")) == [("a", "p"), ("b", "q")]
    tagged = read("a\tsem\tf ( a )\nb\tsem\tf ( b )\n")
    assert (pairs(tagged)[1], tagged[1].columns) == (("b", "f ( b )"), {"column2": "sem"})


def test_an_unknown_header_is_not_taken_for_an_example():
    text = "word,tag\n" + "a,x\nb,y\n" * 4
    with pytest.raises(ProbeError, match="--input-column"):
        read(text)
    assert len(read(text, input="word", target="Tag")) == 8


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("input,target\na,x\n\nb,y,z\n", "data.txt, line 4: it has 3 cells"),
        ("input,target\na,x\nb\n", "line 3: the target is empty"),
        ("input,target\n,x\n", "line 2: the input is empty"),
        ('input,target\na,x\n"b,y\nc,z\n', "line 3: a cell is quoted wrongly"),
        ("IN: a OUT: x\nIN: b\nIN: c OUT: y", "line 2: it is not of the form"),
        ('{"input": "a", "target": "x"}\n{"input": "b",\n', "line 2: this is not JSON"),
        ("input,target\n" + "a " * 2001 + ",x", "line 2: it has 2,001 tokens"),
        ("input,label,class\na,x,y", "--target-column"),
        ("target,group\nx,first\n", "--input-column"),
        ("Sentence,lf\na,x\nb,y\n", "--target-column"),
        ("input,target\n", "no examples"),
        (b"PK\x03\x04\x00\x00\x08binary", "not a text file"),
        (b"the cat runs\0\tyes\nthe dog sings\tno!\n", "not a text file"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_bad_row_is_named(content, message):
    with pytest.raises(ProbeError, match=message):
        read(content)


def test_a_file_past_the_size_limit_is_refused_unread():
    with Path("big.tsv").open("wb") as file:
        file.truncate(300_000_000)
    with pytest.raises(ProbeError, match="the limit is 200 MB"):
        read_table(Path("big.tsv"), Columns())


CELLS = st.lists(st.text("aé01,;\"'|=\\", min_size=1, max_size=3), min_size=1, max_size=3).map(
    " ".join
)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from("\t,;"))
@example([("0", '" ,'), ('a" , b', "1")], ",")
def test_what_is_written_reads_back(rows, delimiter):
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "t.csv")).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=delimiter).writerows([("input", "target"), *rows])
        assert pairs(read_table(path, Columns()).entries) == rows


@given(
    st.sampled_from(list(SAVED.values())),
    st.integers(0, 60),
    st.integers(0, 30),
    st.binary(max_size=4) | CELLS.map(str.encode),
)
def test_no_damage_gives_a_traceback(content, place, cut, inserted):
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(ProbeError):
        examples = read(content[:place] + inserted + content[place + cut :], Path(folder))
        assert all(example.input and example.target for example in examples)


def test_training_on_files_names_its_choice_its_sets_and_its_variables(cli):
    rows = [f"{a} {b}\t{b} {a}\t{a < b}" for a in "abcdef" for b in "abcdef"]
    Path("train.tsv").write_text("\n".join(["input\ttarget\tsorted", *rows[:30]]))
    Path("gen.tsv").write_text("\n".join(rows[30:]))
    reply = cli(
        "train",
        "data",
        "train.tsv",
        "--test",
        "gen.tsv",
        "--test",
        "again=gen.tsv",
        *TINY,
        "--json",
    )
    assert "encoder-decoder" in reply.err
    assert list(reply.json["accuracy"]) == ["train", "dev", "test", "again"]
    Path("train.tsv").unlink()
    run = probe.load(reply.json["run"])
    assert set(run.states(run.splits["train"])["sorted"]) == {"", "True", "False"}


def test_holding_out_never_takes_a_words_last_use():
    Path("d.tsv").write_text(
        "jump\tJ\n" * 50 + "".join(f"{a} {b}\tX\n" for a in "abcd" for b in "abcde")
    )
    for seed in range(20):
        _, splits = probe.Data(file="d.tsv").build(seed)
        assert sum(example.input == ("jump",) for example in splits["train"]) == 50
        assert len(splits["dev"]) == len(splits["test"]) == 2


def test_a_vocabulary_past_the_limit_is_refused():
    rows = (" ".join(f"w{row}-{n}" for n in range(1000)) + "\tx" for row in range(51))
    Path("d.tsv").write_text("\n".join(rows))
    with pytest.raises(ProbeError, match="51,000 different words"):
        probe.train(probe.Data(file="d.tsv"))


def test_a_name_that_begins_with_a_tilde_need_not_be_a_home_folder(cli):
    assert (
        "No file ~nobody-at-all/x.csv" in cli("train", "data", "~nobody-at-all/x.csv", status=2).err
    )
