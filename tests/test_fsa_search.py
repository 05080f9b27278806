"""Each way of searching finds what only it can, and a disagreement first mends the machine."""

import pytest
from helpers import analysed

import probe
from probe import testing
from probe.analysis.fsa.options import FsaOptions
from probe.analysis.fsa.search import covering, loops
from probe.analysis.fsa.search.whole import WitnessSearch
from probe.analysis.tools.progress import listening

PARITY = testing.machine(0, lambda odd, word: odd ^ (word == "a"), int, "abcd")
LOCK = "cadbbdacdcab"
QUICK = {"max_length": 40, "walks": 40, "proof_budget": 0}


def network(task=PARITY, **changes):
    return testing.network(task, **{"cell": "srn", "examples": 200, "rotated": False} | changes)


def search_of(run):
    return WitnessSearch(run, run.task.grammar, FsaOptions(**QUICK))


def flipped_by_lock():
    def step(state, word):
        odd, matched = state
        if matched != LOCK:
            matched += word
            while not LOCK.startswith(matched):
                matched = matched[1:]
        return odd ^ (word == "a"), matched

    return testing.machine((0, ""), step, lambda state: state[0] ^ (state[1] == LOCK), "abcd")


@pytest.mark.parametrize("seed", [0, 1])
def test_covering_finds_a_fault_that_no_margin_leads_to(seed):
    run = network(fault=testing.Trigger(list(LOCK * 2), "0"), noisy=4, layers=2)
    found, sentence = analysed("fsa", run, seed=seed, **QUICK)
    witness = found["witness"]
    assert LOCK * 2 in witness["input"].replace(" ", "") and "the network is wrong" in sentence
    assert (witness["network"], witness["automaton"], witness["task"]) == ("0", "1", "1")


def test_a_loop_is_tried_with_endings():
    """Round the loop it says 0, as it should. Only an ending shows that it can say nothing else."""
    run = network(fault=testing.Trigger(list("bc" * 12), "0"))
    witness = next(loops.departures(search_of(run).stepper, PARITY.moore, most=60, length=40))
    assert "bc" * 12 in "".join(witness) and run.predict([witness]) != [PARITY(witness)]
    assert not list(loops.departures(search_of(network()).stepper, PARITY.moore, 60, 40))


def test_every_input_of_the_runs_data_is_tried(monkeypatch):
    monkeypatch.setattr(covering, "departures", lambda *_: iter(()))
    rare = max(network().splits["test"], key=lambda each: len(each.input))
    run = network(fault=testing.Trigger(rare.input, str(1 - int(rare.target[0]))))
    assert analysed("fsa", run, **QUICK)[0]["witness"]["input"] == rare.text


def test_an_input_that_the_task_suggests_mends_the_machine(monkeypatch):
    monkeypatch.setattr(covering, "departures", lambda *_: iter(()))
    found, sentence = analysed("fsa", network(flipped_by_lock(), max_length=8), **QUICK)
    assert (found["verdict"], found["matches_task"], found["mended"]) == ("holds", True, True)
    assert "inputs that the task's suggested" in sentence


def test_a_machine_is_mended_although_the_task_suggests_nothing():
    other = testing.random_machine(3, words=4)
    result = probe.analyze("fsa", network(other, strategy=flipped_by_lock(), max_length=8), **QUICK)
    assert result.runs[0]["verdict"] == "holds" and "suggested" not in result.findings[0]
    assert result.machines[0].moore.difference(flipped_by_lock().moore) is None


def test_a_network_that_is_right_is_never_said_to_be_led_off():
    run = network(flipped_by_lock(), max_length=8)
    found, sentence = analysed("fsa", run, max_states=10, **QUICK)
    assert found["witness"]["task"] == found["witness"]["network"]
    assert "the network is right" in sentence and "led off" not in sentence


def test_the_answer_is_read_from_the_top_layer():
    run = network(layers=3, memory_layer=1, rotated=True)
    found, _ = analysed("fsa", run, **QUICK)
    assert (found["verdict"], found["matches_task"]) == ("holds", True)


def test_a_search_says_how_far_it_has_come():
    said = []
    with listening(said.append):
        search_of(network()).witness(PARITY.moore)
    assert "covering the states, move 40 of 40" in said
