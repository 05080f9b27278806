"""A machine of any kind reads the same after Graphviz has laid it out."""

from itertools import product

import pygraphviz
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probe.formats.dot import parse_dot

# The long one makes Graphviz continue its line.
INPUTS = ["a", "0", "é", "two words", "SEND[syn,fin]", "('a', 1)", "a very long input " * 9 + "x"]
STARTS = [
    '__start0 [label="", shape=none]; __start0 -> s0',
    '"" [shape=point]; "" -> s0',
    "entry [shape=point]; s0 -> entry [dir=back]",
    "s0 [style=bold]",
]
DIALECTS = {
    "dfa, circles": ("dfa", {"True": "shape=doublecircle", "False": "shape=circle"}, '"{0}"'),
    "dfa, peripheries": ("dfa", {"True": "peripheries=2", "False": ""}, '"{0}"'),
    "moore, records": ("moore", 'shape=record, label="{{ {0} | {1} }}"', '"{0}"'),
    "moore, slashes": ("moore", 'label="{0} / {1}"', '"{0}"'),
    "moore, two lines": ("moore", 'label="{0}\\n{1}"', '"{0}"'),
    "mealy, slashes": ("mealy", 'label="{0}"', '"{0} / {1}"'),
    "mealy, html": ("mealy", "", "<{0}<br/>{1}>"),
}


@st.composite
def drawings(draw, dialect):
    """DOT, its inputs, and the answer to each input of up to three moves."""
    kind, state_form, edge_form = DIALECTS[dialect]
    states = range(draw(st.integers(2, 5)))
    inputs = draw(st.lists(st.sampled_from(INPUTS), min_size=1, max_size=3, unique=True))
    classes = st.sampled_from(["True", "False"] if kind == "dfa" else ["on", "off", "not yet"])
    outputs = [draw(classes) for _ in states]
    if kind == "dfa":
        outputs[1] = "True"
    edges = {key: (draw(st.sampled_from(states)), draw(classes)) for key in product(states, inputs)}
    edges[0, inputs[0]] = 1, draw(classes)

    lines = [draw(st.sampled_from(STARTS))]
    for state, output in enumerate(outputs):
        look = state_form[output] if kind == "dfa" else state_form.format(f"s{state}", output)
        lines.append(f"s{state} [{look}]")
    for (tail, move), (head, output) in edges.items():
        ends = draw(st.sampled_from([f"s{tail} -> s{head} [", f"s{head} -> s{tail} [dir=back, "]))
        lines.append(f"{ends}label={edge_form.format(move, output)}]")

    def answer(moves):
        state = 0
        for move in moves:
            state, output = edges[state, move]
        return output if kind == "mealy" else outputs[state]

    strings = [moves for length in (1, 2, 3) for moves in product(inputs, repeat=length)]
    text = "digraph {\n" + "\n".join(draw(st.permutations(lines))) + "\n}"
    return text, inputs, {moves: answer(moves) for moves in strings}


@pytest.mark.parametrize("dialect", DIALECTS)
@given(data=st.data())
def test_a_layout_changes_nothing(dialect, data):
    text, inputs, answers = data.draw(drawings(dialect))
    output_format = data.draw(st.sampled_from(["dot", "xdot"]))
    laid_out = pygraphviz.AGraph(string=text).draw(format=output_format, prog="dot").decode()
    assert "pos=" in laid_out
    before, after = parse_dot(text), parse_dot(laid_out)
    assert after.kind == before.kind == DIALECTS[dialect][0]
    assert sorted(after.inputs) == sorted(inputs)
    assert after.machine.difference(before.machine) is None
    assert {moves: after.machine.answer(moves) for moves in answers} == answers
