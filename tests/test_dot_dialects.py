"""DOT as the field's tools write it: the right machine, or a refusal that says why."""

import logging
from pathlib import Path

import pytest

import probe
from probe import ProbeError
from probe.automata.moore import Moore
from probe.formats.dot import parse_dot

# x (y x)*
ALTERNATING = Moore(
    [{"x": 1, "y": 2}, {"x": 2, "y": 0}, {"x": 2, "y": 2}], ["False", "True", "False"]
)
START, FINAL, EDGES = "i -> p", "q [shape=doublecircle]", "p -> q [label=x]; q -> p [label=y]"
SAME_DFA = {
    "a continued line": f'{START}; {FINAL}; {EDGES} [pos="e,1,2 3,4 \\\n5,6"]',
    "a node with no name": f'"" [shape=none]; "" -> p; {FINAL}; {EDGES}',
    "a bold start": f"p [style=bold]; {FINAL}; {EDGES}",
    "echoed inputs": f'p [style=bold]; {FINAL}; p -> q [label="x:x"]; q -> p [label="y:y"]',
    "one weight": f'p [style=bold]; {FINAL}; p -> q [label="x/0.5"]; q -> p [label=y]',
    "weighted echoes": f'p [style=bold]; {FINAL}; p -> q [label="x:x/1"]; q -> p [label="y:y/2"]',
    "a final weight": f'p [style=bold]; {FINAL} [label="q/0.5"]; {EDGES}',
    "one edge backwards": f"{START}; {FINAL}; p -> q [label=x]; p -> q [label=y, dir=back]",
    "all backwards": f"edge [dir=back]; p -> i; {FINAL}; q -> p [label=x]; p -> q [label=y]",
    "an invisible edge": f"{START}; {FINAL}; {EDGES}; p -> q [style=invis]",
    "a set of states": f'{START}; p [label="s0|s1"]; {FINAL} [label="s2"]; {EDGES}',
    "sets of states": f'{START}; p [label="s0|s1"]; {FINAL} [label="s1|s2"]; {EDGES}',
    "remarks": f'{START}; p [label="p\\nwaits"]; {FINAL} [label="q\\ndone"]; {EDGES}',
    "quoted keys": f'{START}; {FINAL}; p -> q ["label"="x"]; q -> p ["label"="y"]',
    "slashes in HTML": f"{START}; {FINAL} [label=<<font face='a//b'>q</font>>]; {EDGES}",
}


def read(body, kind=None):
    return parse_dot(f"digraph {{ {body} }}", kind)


@pytest.mark.parametrize("form", SAME_DFA)
def test_the_way_a_dfa_is_drawn_does_not_change_it(form):
    found = read(SAME_DFA[form])
    assert (found.kind, found.states, found.inputs) == ("dfa", 2, ["x", "y"])
    assert found.machine.difference(ALTERNATING) is None


def test_an_edge_with_two_heads_goes_both_ways():
    machine = read(f"{START}; {FINAL}; p -> q [label=x, dir=both]").machine
    assert [machine.answer("x" * length) for length in (1, 2, 3)] == ["True", "False", "True"]


@pytest.mark.parametrize(
    ("label", "inputs"),
    [
        ("SEND[syn,fin], DROP[rst,ack]", ["SEND[syn,fin]", "DROP[rst,ack]"]),
        ("('a', 1)", ["('a', 1)"]),
        ("{red,big}, <a,b>", ["{red,big}", "<a,b>"]),
        ("f(g(a,b),c/d)", ["f(g(a,b),c/d)"]),
        ("(, ), [,]", ["(", ")", "[", "]"]),
        (",", [","]),
        ("||", ["||"]),
        ("a\\|b", ["a|b"]),
    ],
)
@pytest.mark.parametrize("output", ["", " / done"])
def test_a_label_is_not_cut_inside_brackets(label, inputs, output):
    marks = "" if output else "p [shape=doublecircle]"
    assert read(f'{START}; p -> p [label="{label}{output}"]; {marks}').inputs == inputs


def test_a_bar_parts_inputs_only_if_the_rest_of_the_file_shows_that():
    barred = f'{START}; {FINAL}; p -> q [label="a|b"]'
    both_alone = f"{barred}; q -> p [label=a]; q -> q [label=b]"
    assert read(both_alone).inputs == ["a", "b"]
    assert read(both_alone).machine.answer("b") == "True"
    assert read(f"{both_alone}; p -> p [label=a]").inputs == ["a|b", "a", "b"]
    with pytest.raises(ProbeError, match="could be one input or several"):
        read(barred)


@pytest.mark.parametrize(
    "empty", ["ε", "ɛ", "ϵ", "λ", "<eps>", "&epsilon;", "epsilon", "Λ", "\\lambda", "$\\epsilon$"]
)
def test_the_empty_string_is_not_taken_for_an_input(empty):
    with pytest.raises(ProbeError, match="stands for the empty string"):
        read(f'{START}; {FINAL}; p -> q [label="{empty}"]; q -> q [label=y]')


def test_a_lambda_that_every_state_has_is_an_input():
    assert read(f'{START}; {FINAL}; p -> q [label="λ"]; q -> p [label="λ"]').inputs == ["λ"]


MEALY_EDGES = 'p -> q [label="u / one"]; q -> p [label="u / two"]'


@pytest.mark.parametrize(
    ("states", "answers"),
    [
        ('p [label="0 / end"]; q [label="1 / more"]', {"moore": "more", "mealy": "one"}),
        ('p [label="0|end"]; q [label="1|more"]', {"moore": "more", "mealy": "one"}),
        (FINAL, {"dfa": "True", "mealy": "one"}),
    ],
)
def test_two_readings_are_refused_until_one_is_chosen(states, answers):
    body = f"{START}; {states}; {MEALY_EDGES}"
    with pytest.raises(ProbeError, match=" or ".join(f"--kind {kind}" for kind in answers)):
        read(body)
    assert {kind: read(body, kind).machine.answer("u") for kind in answers} == answers


def test_accepting_states_with_outputs_of_their_own_need_the_flag():
    body = f'{START}; p [label="A|B"]; {FINAL} [label="B|C"]; {EDGES}'
    with pytest.raises(ProbeError, match="--kind dfa or --kind moore"):
        read(body)
    assert read(body, "dfa").machine.difference(ALTERNATING) is None


@pytest.mark.parametrize("label", ['"p\\nidle"', "<p<br/>idle>"])
def test_a_second_line_is_an_output_only_if_the_edges_have_none(label):
    states = f'{START}; p [label={label}]; q [label="q\\npaid"]'
    assert read(f"{states}; {MEALY_EDGES}").outputs == ["one", "two"]
    assert read(f"{states}; {EDGES}").outputs == ["idle", "paid"]


def test_slashes_in_inputs_do_not_make_a_mealy_machine():
    found = read(f'{START}; {FINAL}; p -> q [label="GET /a"]; p -> p [label="GET /b"]')
    assert (found.kind, found.inputs) == ("dfa", ["GET /a", "GET /b"])


def test_whole_labels_are_outputs_if_they_repeat_or_the_flag_says_so():
    ring = f"{START}; p -> q [label=t]; q -> r [label=t]; r -> p [label=t]; p [label=off]"
    machine = read(f"{ring}; q [label=off]; r [label=on]").machine
    assert [machine.answer("t" * length) for length in (1, 2, 3)] == ["off", "on", "off"]
    distinct = f"{ring}; q [label=dim]; r [label=on]"
    with pytest.raises(ProbeError, match="--kind moore"):
        read(distinct)
    assert read(distinct, "moore").outputs == ["dim", "off", "on"]


def test_flexfringes_classes_come_from_where_examples_end():
    def drawn(last):
        return f"""I -> 0; 0 [label="0 #9 fin: \n path: 1:4 , 0:5 , "];
            1 [label="1 #8 fin: 1:4 , \n path: 0:4 , "]; 2 [label="2 #6 fin: {last} \n path: "];
            0 -> 1 [label="x "]; 1 -> 2 [label="x \n 4"]"""

    found = read(drawn("0:5 , 1:0 ,"))
    assert (found.inputs, found.machine.outputs) == (["x"], [None, "1", "0"])
    with pytest.raises(ProbeError, match=r"several classes \(0, 1\) end in state 2"):
        read(drawn("0:5 , 1:1 ,"))


def test_the_flag_reaches_the_reader_and_the_reading_is_said(cli, caplog):
    Path("m.dot").write_text(f"digraph {{ {START}; {FINAL}; {MEALY_EDGES} }}")
    command = ["train", "automaton", "m.dot", "--epochs", 1, "--hidden", 4, "--json"]
    assert "--kind dfa or --kind mealy" in cli(*command, status=2).err
    with caplog.at_level(logging.INFO, "probe"):
        reply = cli(*command, "--kind", "mealy")
    assert "as a Mealy machine with 2 states (inputs: u; classes: one, two)" in reply.err
    assert probe.load(reply.json["run"]).task.machine.answer("uu") == "two"


def test_openfsts_transducers_need_the_flag():
    body = f'p [style=bold]; {FINAL}; p -> q [label="x:one/0.5"]; q -> p [label="y:two"]'
    with pytest.raises(ProbeError, match=r"--kind mealy .* --kind dfa"):
        read(body)
    assert read(body, "mealy").machine.answer("xy") == "two"
    assert read(body, "dfa").machine.difference(ALTERNATING) is None
    assert read(f"{START}; {body}").inputs == ["x:one/0.5", "y:two"]


def test_spaces_tell_the_slash_before_an_output_from_one_in_an_input():
    found = read(f'{START}; p -> q [label="GET /a / 200"]; q -> p [label="GET /b / n/a"]')
    assert (found.inputs, found.outputs) == (["GET /a", "GET /b"], ["200", "n/a"])


def test_the_names_of_a_records_fields_are_no_part_of_an_output():
    states = 'node [shape=record]; p [label="<f0> p|<f1> on"]; q [label="q|<out> on"]'
    assert read(f"{states}; {START}; {EDGES}").outputs == ["on"]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (f'{FINAL}; p -> q [label="x:0.7"]; p -> p [label="x:0.3"]', "have probabilities"),
        ('p -> q [label="x, y/0, z/1"]; q -> p [label="z/0"]', "hold further inputs"),
    ],
)
def test_labels_that_hold_more_than_they_are_read_as_are_refused(edges, message):
    with pytest.raises(ProbeError, match=message):
        read(f"{START}; {edges}")


@pytest.mark.parametrize("label", ["x y", "x;y", "x+y", "{x,y}", "Σ", "else", "[a-z]"])
def test_a_label_that_may_stand_for_several_inputs_is_pointed_out(label, caplog):
    body = f'{START}; {FINAL}; {EDGES}; q -> r [label=z]; r -> r [label="{label}"]'
    read(f'{body}; p -> p [label="{label}"]; q -> q [label="{label}"]')
    assert not caplog.text
    read(body)
    assert f"`{label}` is read as one input" in caplog.text


def test_states_that_nothing_leads_to_are_pointed_out(caplog):
    read(f"{START}; {FINAL}; {EDGES}; Q -> p [label=z]")
    assert "No input leads from the start, p, to Q." in caplog.text
