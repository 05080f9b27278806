"""`dynamics`, on networks whose faults are known."""

from itertools import product
from typing import ClassVar

import handbuilt
import modules
import pytest
import torch
from helpers import analysed
from known.dynamics import LoopLeak
from test_language_models import Exact
from torch import nn

import probe
from probe import testing
from probe.analysis import ANALYSES
from probe.analysis.dynamics.loops import shortest_loops
from probe.analysis.fsa.verdict import Examination, Examiner
from probe.errors import NotApplicable

SHORT = {"max_length": 60}
SMALL = {"examples": 200, "max_length": 6}
PARITY = testing.machine(0, lambda odd, word: odd ^ (word == "1"), bool, ["0", "1"])
NO_THREE_ZEROS = testing.machine(
    0, lambda run, word: 3 if run == 3 else (run + 1) * (word == "0"), lambda run: run < 3, "01"
)


def leaking(found):
    return [
        (" ".join(e["opening"]), " ".join(e["moves"])) for e in found["leaks"] if not e["stable"]
    ]


@pytest.mark.parametrize("seed", range(4))
def test_each_simple_loop_is_listed_once(seed):
    machine = testing.random_machine(5, words=3, seed=seed).moore

    def visits(state, moves):
        states = [state]
        for move in moves:
            states.append(machine.transitions[states[-1]][move])
        return states

    wanted = {
        frozenset(zip(states, moves, strict=False))
        for state, length in product(range(5), range(1, 6))
        for moves in product("abc", repeat=length)
        if (states := visits(state, moves))[-1] == state and len(set(states)) == length
    }
    loops = shortest_loops(machine, 1000, 1000, lambda state: True)
    listed = [frozenset(zip(visits(e.state, e.moves), e.moves, strict=False)) for e in loops]
    assert len(listed) == len(wanted) and set(listed) == wanted
    assert len(shortest_loops(machine, 3, 1000, lambda state: True)) == 3


@pytest.mark.parametrize("answer", ["True", "False"])
def test_a_leak_on_one_loop_is_found_even_if_only_an_exit_shows_it(answer):
    """The loop's own answer is True. Its twin, 0 in the other state, has the same moves."""
    fault = LoopLeak(PARITY.moore, 1, ("0",), after=20, answer=answer)
    run = testing.network(PARITY, fault=fault, cell="gru", noisy=4, **SMALL)
    result = probe.analyze("dynamics", run, **SHORT)
    (found,), (sentence,) = result.runs, result.findings
    assert leaking(found) == [("1", "0")] and len(found["leaks"]) == 3
    assert abs(found["leaks"][0]["rounds"] - 20) <= 1
    assert "when one pattern is repeated: going round “0” after “1”" in sentence
    witness = found["witness"]
    assert run.predict(witness["input"]) == [answer] != [PARITY(witness["input"])]
    cure = found["cure"]
    assert len(cure["units"]) == 1 and cure["errors"] == cure["blind_errors"] == 0
    assert cure["control_errors"] >= found["resets"]["errors"] >= 10
    without = probe.Edit(
        cure["part"], lambda v, at: v.index_fill(1, torch.tensor(cure["units"]), 0)
    )
    assert run.predict(witness["input"], [without]) == [witness["task"]]
    if answer == "True":  # one report is enough
        assert "The state&#39;s path as it leaves" in result.save("out").read_text()


def test_an_exact_network_has_no_leak_and_is_called_stable_only_if_it_contracts(exact):
    found, sentence = analysed(
        "dynamics", testing.network(PARITY, noisy=4, **SMALL), max_length=400
    )
    assert {loop["fate"] for loop in found["leaks"]} == {"contracts"} and "stable" in sentence
    assert (found["verdict"], found["witness"], found["resets"]) == ("none", None, None)
    # This one is linear in its state, so a push stays as it is.
    found, sentence = analysed("dynamics", exact, **SHORT)
    assert {(loop["stable"], loop["fate"]) for loop in found["leaks"]} == {(True, "settles")}
    assert sentence.startswith("No drift was found") and "stable" not in sentence


def test_the_spectral_radius_is_what_a_round_keeps_of_a_push():
    run = testing.network(PARITY, fault=testing.Leak("1", 4, "True"), cell="srn", **SMALL)
    with torch.no_grad():  # the unit still keeps 4/5 of itself at each step, but nothing reads it
        recurrent = run.network.encoder.weight_hh_l0
        run.network.readout.weight[:, (recurrent.diag() - 0.8).abs().argmin()] = 0
    found, _ = analysed("dynamics", run, max_length=200)
    radii = {len(loop["moves"]): loop["spectral_radius"] for loop in found["leaks"]}
    assert radii == pytest.approx({1: 0.8, 2: 0.64}, abs=0.01)


def test_a_leak_beyond_the_limit_is_not_taken_for_rest():
    run = testing.network(PARITY, fault=testing.Leak("0", 500, "True"), **SMALL)
    found, sentence = analysed("dynamics", run, **SHORT)
    assert {loop["fate"] for loop in found["leaks"] if "0" in loop["moves"]} == {"stays-right"}
    assert "its state was not seen to come to rest" in sentence


def test_a_clock_is_blamed_on_no_loop_although_chance_leads_where_it_cannot_show():
    run = testing.network(NO_THREE_ZEROS, fault=testing.Clock(50, "False"), **SMALL)
    found, sentence = analysed("dynamics", run, max_length=90)
    assert found["verdict"] == "general" and "going round" not in sentence
    assert "the first at move 51" in sentence


def test_a_trigger_is_blamed_on_no_loop():
    trigger = testing.Trigger("0 1 1 0 1 0 0 1 1 1 0 0 0 1 0 1", "True")
    found, sentence = analysed("dynamics", testing.network(PARITY, fault=trigger, **SMALL), **SHORT)
    assert (found["verdict"], leaking(found), found["cure"]) == ("rare", [], None)
    assert trigger.words in found["witness"]["input"] and "no loop that" in sentence


def test_a_state_that_fades_as_a_whole_has_no_part_to_blame(leaky):
    """Resetting all of it works, and so does topping up any of several units."""
    found, sentence = analysed("dynamics", leaky, **SHORT)
    assert found["verdict"] == "general" and found["cure"] is None
    assert found["resets"]["errors_with_everything"] == 0 and "it is not special" in sentence
    wrong = {each["move"] for each in found["transitions"]}
    assert wrong and all(move.startswith("'s") for move in wrong)


def test_a_fault_of_the_machine_is_no_fault_of_the_network(monkeypatch):
    task = testing.machine(0, lambda n, word: min(n + 1, 5) * (word == "0"), lambda n: n < 5, "01")
    too_small = testing.constant(task, "True").moore
    monkeypatch.setattr(Examination, "machine", too_small)
    found, sentence = analysed("dynamics", testing.network(task, **SMALL), **SHORT)
    assert found["verdict"] == "machine" and found["leaking_loops"] == 0
    assert [loop["stable"] for loop in found["leaks"]] == [None, True]
    assert sentence.startswith("The fault is the extracted machine's")


class Tiring(nn.Module):
    """Parity, until it has seen 15 zeros in a row."""

    def forward(self, ids):
        state = None
        for column in ids.T:
            logits, state = tiring_step(self, state, column)
        return logits

    wrapping: ClassVar = {}


def tiring_step(model, state, ids):
    odd, zeros = state or (torch.zeros(len(ids)), torch.zeros(len(ids)))
    odd, zeros = (odd.detach() + ids) % 2, (zeros.detach() + 1) * (ids == 0)
    return torch.stack([1 - odd + 2 * (zeros > 15), odd], dim=1), (odd, zeros)


@pytest.mark.parametrize("step", [None, tiring_step])
def test_a_users_module_gets_what_its_interface_allows(step):
    task = probe.Automaton("parity", 6, 100, PARITY.words, modules.CLASSES, PARITY.moore)
    found, sentence = analysed(
        "dynamics", modules.wrapped(Tiring(), task, step=step), max_length=40
    )
    assert found["verdict"] == "loop" and leaking(found) == [("1", "0")]
    assert ("has no state to step" in sentence) == (found["resets"] is None) == (step is None)
    # Its state is detached, so that a gradient of 0 would be no sign of contraction.
    assert found["leaks"][-1]["fate"] == ("settles" if step else "stays-right")


def test_a_language_model_that_lapses_with_length_is_blamed_on_no_loop():
    found, _ = analysed("dynamics", modules.wrapped(Exact(patience=20)), max_length=30)
    assert found["verdict"] == "general" and found["witness"]["automaton"] == "ruled-out"


def test_with_no_machine_it_says_so():
    with pytest.raises(NotApplicable, match="fsa finds no machine for it to drift from"):
        probe.analyze("dynamics", testing.network(PARITY, **SMALL), max_states=1, **SHORT)


def test_loops_that_have_no_answer_are_judged_by_their_exits(tmp_path):
    found, _ = analysed("dynamics", handbuilt.exact_right(tmp_path / "run"), max_length=30, loops=9)
    assert found["verdict"] == "none" and [loop["stable"] for loop in found["leaks"]] == [True] * 9


def test_a_report_searches_once(leaky, monkeypatch):
    both = {name: ANALYSES[name] for name in ("fsa", "dynamics")}
    monkeypatch.setattr("probe.analysis.tools.naming.ANALYSES", both)
    calls, examine = [], Examiner.examine
    monkeypatch.setattr(Examiner, "examine", lambda *given: calls.append(1) or examine(*given))
    fsa, dynamics = probe.report(leaky).runs
    assert len(calls) == 1 and dynamics["witness"]["length"] <= fsa["witness"]["length"]
