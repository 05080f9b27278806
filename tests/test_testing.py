"""The generated networks compute what they are said to."""

from itertools import product

import numpy as np
import pytest

import probe
from probe import ProbeError, testing

TASK = testing.random_machine(states=5, words=3, classes=3, seed=0)
CELLS = [{"cell": "srn"}, {"cell": "srn", "nonlinearity": "relu"}, {"cell": "gru"}, {}]
SHAPES = [
    {"rotated": False},
    {"dead": 3, "noisy": 4},
    {"layers": 2, "rotated": False, "noisy": 2},
    {"layers": 6, "memory_layer": 3, "noisy": 4},
]
EVERY_SHAPE = pytest.mark.parametrize("shape", [a | b for a, b in product(CELLS, SHAPES)], ids=str)


def network(task=TASK, **changes):
    return testing.network(task, examples=60, **changes)


def inputs(*lengths, words=TASK.words):
    rng = np.random.default_rng(0)
    return [rng.choice(words, length).tolist() for length in lengths for _ in range(10)]


@EVERY_SHAPE
def test_a_network_follows_its_machine_at_any_length(shape):
    run = network(present=[testing.random_machine(3, 3, seed=1)], **shape)
    given = inputs(1, 2, 7, 300)
    assert run.predict(given) == list(map(TASK, given)) and set(run.accuracy.values()) == {1}


@EVERY_SHAPE
def test_each_fault_comes_when_it_is_due_and_no_sooner(shape):
    clocked = network(fault=testing.Clock(after=150, answer="2"), **shape)
    assert clocked.predict(given := inputs(1, 150)) == list(map(TASK, given))
    assert set(clocked.predict(inputs(151, 300))) == {"2"}

    triggered = network(fault=testing.Trigger("a b a b c", answer="2"), **shape)
    given = inputs(4, 30, 90, 200)
    expected = ["2" if "ababc" in "".join(each) else TASK(each) for each in given]
    assert triggered.predict(given) == expected != list(map(TASK, given))

    always = testing.constant(TASK, "0")
    leaky = network(strategy=always, fault=testing.Leak("b", after=60, answer="2"), **shape)
    assert leaky.predict([["b"] * 57, ["b"] * 64, ["a"] * 200]) == ["0", "2", "0"]


def test_strategies_give_the_tasks_answer_to_what_they_keep():
    for words in inputs(1, 2, 3, 9):
        assert testing.last_words(TASK, 2)(words) == TASK(words[-2:])
        assert testing.first_words(TASK, 2)(words) == TASK(words[:2])
        assert testing.bag_of_words(TASK, modulus=1)(words) == TASK(sorted(set(words)))
        assert testing.bag_of_words(TASK, 3)(words) == testing.bag_of_words(TASK, 3)(words[::-1])
        assert testing.merged_classes(TASK, {"2": "1"})(words) == TASK(words).replace("2", "1")


def test_a_variable_that_is_used_moves_the_answer():
    variable = testing.random_machine(2, 3, seed=3)
    for words in inputs(1, 6):
        moved = (int(TASK(words)) + int(variable(words))) % 3
        assert testing.using(TASK, variable)(words) == str(moved)


def test_a_variable_that_is_only_present_is_in_the_top_layer():
    variable, given = testing.random_machine(4, 3, seed=2), inputs(*range(5, 25))
    values = [int(variable(each[: end + 1])) for each in given for end in range(len(each))]

    def worst_error(run):
        states = np.pad(run.trace(given)["hidden"], [(0, 0), (0, 1)], constant_values=1)
        return np.abs(states @ np.linalg.lstsq(states, values, rcond=1e-4)[0] - values).max()

    assert worst_error(network(present=[variable], layers=2)) < 0.05
    assert worst_error(network(layers=2)) > 0.4


@pytest.mark.parametrize("states", [2, 7, 40])
def test_a_random_machine_has_the_size_that_was_asked_for(states):
    machine = testing.random_machine(states, words=2, seed=states)
    assert len(machine.states) == states and set(machine.outputs) == {"0", "1"}
    given = inputs(50, words=machine.words)
    assert network(machine, cell="srn").predict(given) == list(map(machine, given))


def test_a_saved_network_reopens():
    network(out="made", seed=4, layers=2)
    run = probe.load("made")
    assert run.seed == 4 and run.predict(given := inputs(9)) == list(map(TASK, given))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: network(fault=testing.Clock(5, "yes")), "yes"),
        (lambda: network(fault=testing.Leak("z", 5, "0")), "z"),
        (lambda: network(fault=testing.Clock(5000, "0")), "1,000"),
        (lambda: network(strategy=testing.random_machine(3, words=2)), "task's words"),
        (lambda: network(layers=2, memory_layer=2), "memory_layer"),
        (lambda: network("tomita-4"), "Expected a machine"),
        (lambda: testing.random_machine(3, classes=1), "No minimal machine"),
        (lambda: testing.machine(0, lambda n, _: n + 1, str, ["a"]), "2,000 states"),
    ],
)
def test_what_cannot_be_compiled_is_refused(make, message):
    with pytest.raises(ProbeError, match=message):
        make()
