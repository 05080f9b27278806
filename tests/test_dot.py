import contextlib
from pathlib import Path

import pytest
from aalpy.utils import load_automaton_from_file
from hypothesis import given
from hypothesis import strategies as st

from probe import ProbeError
from probe.automata.dot_writer import exchange_dot
from probe.automata.moore import Moore
from probe.formats.dot import parse_dot
from probe.formats.machine import read_machine

PARITY = {
    "aalpy": """digraph "parity" {
        s0 [label=s0, shape=doublecircle]; s1 [label=s1];
        s0 -> s1 [label=a]; s0 -> s0 [label=b]; s1 -> s0 [label=a]; s1 -> s1 [label=b];
        __start0 [label="", shape=none]; __start0 -> s0 [label=""]; }""",
    "graphviz": """// Even numbers of a
        strict digraph { rankdir=LR; label="a -> b"
        node [shape=point]; entry; node [shape = doublecircle]; "even one"; node [shape=circle];
        entry -> "even one" /* the start */
        "even one" -> odd [label = "a"]; "even one" -> "even one" [label = "b"]
        odd -> "even one" [label = "a"]; odd -> odd [label = "b"] }""",
    "moore records": """digraph g { __start0 [label="" shape="none"]; __start0 -> A;
        A [shape="record", label="{ A | True }"]; B [shape="doublecircle", label="{ B | False }"];
        A -> B [label="a"]; A -> A [label="b"]; B -> A [label="a"]; B -> B [label="b"]; }""",
    "moore with slashes": """digraph g { s0 [label="0 / True"]; s1 [label="1 / False"];
        s0 -> s1 [label="a"]; s0 -> s0 [label="b"]; s1 -> s0 [label="a"]; s1 -> s1 [label="b"];
        __start0 -> s0; }""",
    "mealy": """digraph g { __start0 -> s0
        s0 -> s1 [label="a/ False"]; s0 -> s0 [label="b / True"]
        s1 -> s0 [label="a/True"]; s1 -> s1 [label="b/False"] }""",
    "learnlib html": """digraph g { __start0 -> s0
        s0 -> s1 [label=<a<br />False>]; s0 -> s0 [label=<b<br />True>]
        s1 -> s0 [label=<a<br />True>]; s1 -> s1 [label=<b<br />False>] }""",
}


@pytest.mark.parametrize("dialect", PARITY)
def test_every_dialect_gives_the_same_machine(dialect):
    expected = Moore([{"a": 1, "b": 0}, {"a": 0, "b": 1}], ["True", "False"])
    assert parse_dot(PARITY[dialect]).machine.difference(expected) is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_ends_do_not_matter(encoding):
    text = PARITY["aalpy"].replace("label=a", 'label="é"').replace("\n", "\r\n")
    Path("m.dot").write_bytes(text.encode(encoding))
    assert read_machine(Path("m.dot")).inputs == ["é", "b"]


def test_inputs_keep_the_order_of_the_file_and_a_dfa_rejects_where_it_has_no_edge():
    read = parse_dot(
        'digraph { x; y [peripheries=2]; i -> x; y -> x [label=z]; x -> y [label="b, a"] }'
    )
    assert read.inputs == ["z", "b", "a"]
    assert [read.machine.answer(moves) for moves in ("a", "bz", "ab", "abza")] == [
        "True",
        *["False"] * 3,
    ]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("i -> a; a [shape=doublecircle]; a -> a [label=x]; a -> b [label=x]", "nondeterministic"),
        ("a [shape=doublecircle]; a -> a [label=x]", "no start state"),
        ("i -> a; j -> b; a [shape=doublecircle]; a -> b [label=x]", "several start states"),
        ("i -> a; a -> a [label=x]", "no outputs"),
        ("i -> a; a [shape=doublecircle]; a -> a", "has no input"),
        ('i -> a; a -> a [label="x/1"]; a -> a [label=y]', "has no output"),
        ("i -> a;\na -> -> b", "syntax error in line 2"),
        ('i -> a; a -> a [label="x]', "left open"),
        ("; ".join(f"s{n}" for n in range(2100)), "the limit is 2,000"),
    ],
    ids=lambda value: value[:20],
)
def test_each_fault_has_its_own_message(body, message):
    with pytest.raises(ProbeError, match=message):
        parse_dot(f"digraph {{ {body} }}")


WORDS = (
    st.text("ab01é \"\\|{}<>&,/-;#$'_", min_size=1, max_size=5)
    .map(lambda t: " ".join(t.split()))
    .filter(bool)
)


@given(
    st.lists(WORDS, min_size=1, max_size=3, unique=True), st.lists(WORDS, min_size=2, max_size=4)
)
def test_what_is_written_reads_back(moves, outputs):
    size = len(outputs)
    rows = [{move: (state + n + 1) % size for n, move in enumerate(moves)} for state in range(size)]
    machine = Moore(rows, [None, *outputs[1:]])
    assert parse_dot(exchange_dot(machine)).machine.difference(machine) is None


@given(
    st.sampled_from(list(PARITY.values())),
    st.integers(0, 300),
    st.integers(0, 9),
    st.text(max_size=4) | WORDS,
)
def test_no_damage_gives_a_traceback_or_spoils_the_next_read(text, place, cut, inserted):
    with contextlib.suppress(ProbeError):
        parse_dot(text[:place] + inserted + text[place + cut :])
    assert parse_dot(PARITY["aalpy"]).inputs == ["a", "b"]


def test_aalpy_loads_what_is_written(exact):
    Path("m.dot").write_text(exchange_dot(exact.task.machine))
    loaded, moves = load_automaton_from_file("m.dot", "moore"), ["Ann", "'s child", "'s enemy"]
    assert len(loaded.states) == 5
    assert loaded.execute_sequence(loaded.initial_state, moves)[-1] == exact.task.machine.answer(
        moves
    )
