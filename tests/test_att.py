import contextlib
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import probe
from probe import ProbeError
from probe.automata.moore import Moore
from probe.formats.att import parse_att
from probe.tasks.automaton import names_a_machine

# a b*, whose start is not state 0
EXPECTED = Moore([{"a": 1, "b": 2}, {"a": 2, "b": 1}, {"a": 2, "b": 2}], ["False", "True", "False"])
FORMS = {
    "acceptor": "3 0 a\n0 0 b\n0\n",
    "both sides": "3\t0\ta\ta\n0\t0\tb\tb\n0\n",
    "weights": "3 0 a a 0.000\n0 1.5\n0 0 b b 2e-3\n3 Infinity\n",
    "padded by a spreadsheet": "3\t0\ta\ta\n\t\t\t\n0\t0\tb\tb\n0\t\t\t\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_dfa(form):
    assert parse_att(FORMS[form]).machine.difference(EXPECTED) is None


def test_a_fourth_column_that_is_not_the_input_needs_the_flag():
    text = "3 0 a 1\n0 0 b 2\n0\n"
    with pytest.raises(ProbeError, match=r"--kind mealy .* --kind dfa"):
        parse_att(text)
    assert parse_att(text, "mealy").machine.answer("ab") == "2"
    assert parse_att(text, "dfa").machine.difference(EXPECTED) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1 a\n\n1 b\n1", "line 3 is neither"),
        ("0 1 a\n0 0 a\n1", "nondeterministic"),
        ("0 1 <eps>\n1 1 a\n1", "empty string"),
        ("0 1 @0@ @0@\n1", "empty string"),
        ("0 0 @_IDENTITY_SYMBOL_@\n0", "any symbol"),
        ("0\t1\ta\ta\n1\t0\t \t \n1", "on line 2, the input is a space"),
        ("0 1 @P.CASE.NOM@\n1", "flag diacritic"),
        ("0 1 a", "no final state"),
        ("", "no transitions"),
    ],
)
def test_each_fault_has_its_own_message(text, message):
    with pytest.raises(ProbeError, match=message):
        parse_att(text)


def test_a_zero_that_may_be_the_empty_string_is_pointed_out(caplog):
    parse_att("0 1 0\n0 0 1\n1 0 0\n1")
    assert not caplog.text
    parse_att("0 1 0\n1 1 1\n1")
    assert "`0` is read as an input" in caplog.text


@given(st.sampled_from(list(FORMS.values())), st.integers(0, 30), st.text("01a. \n-", max_size=4))
def test_no_damage_gives_a_traceback(text, place, inserted):
    with contextlib.suppress(ProbeError):
        parse_att(text[:place] + inserted + text[place + 2 :])


@pytest.mark.parametrize(
    ("name", "content", "is_machine"),
    [
        ("m.ATT", FORMS["weights"], True),
        ("m.txt", FORMS["acceptor"], True),
        ("m.txt", "// parity\ndigraph { }", True),
        ("d.txt", "0\t1\n0 1\t0\n1 1 0\t1\n", False),
        ("d.txt", "2 2\n1 1 0\n0 2 0 1\n", False),
        ("d.txt", "digraph th\tyes\n", False),
        ("anbn", "a b\t1\n", False),
    ],
)
def test_a_machine_is_told_from_examples_by_what_the_file_holds(name, content, is_machine):
    assert names_a_machine("anbn")
    Path(name).write_text(content)
    assert names_a_machine(name) == is_machine


def test_weights_are_imported_for_an_acceptor(cli):
    Path("m.txt").write_text("3 0 a 0.5\n0 0 b 0.5\n0\n")
    model = torch.nn.ModuleDict({"rnn": torch.nn.GRU(2, 4), "out": torch.nn.Linear(4, 2)})
    torch.save(model.state_dict(), "w.pt")
    reply = cli("import", "w.pt", "--task", "m.txt", "--kind", "dfa", "--json")
    assert probe.load(reply.json["run"]).task.machine.difference(EXPECTED) is None
