from collections import Counter
from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from probe.automata.moore import Moore
from probe.automata.sampling import sample
from probe.tasks.formal.classic import TOMITA

INPUTS = [moves for length in range(1, 9) for moves in product("ab", repeat=length)]


@st.composite
def machines(draw):
    size = draw(st.integers(1, 4))
    row = st.dictionaries(st.sampled_from("ab"), st.integers(0, size - 1))
    outputs = st.sampled_from([None, "x", "y"])
    return Moore([draw(row) for _ in range(size)], [draw(outputs) for _ in range(size)])


@given(machines())
def test_minimising_keeps_every_answer_and_leaves_nothing_to_merge(machine):
    small = machine.minimised()
    assert [small.answer(moves) for moves in INPUTS] == [machine.answer(moves) for moves in INPUTS]
    assert len(small.minimised()) == len(small) <= len(machine)


@given(machines(), machines())
def test_difference_is_a_shortest_input_with_different_answers(first, second):
    differing = [moves for moves in INPUTS if first.answer(moves) != second.answer(moves)]
    found = first.difference(second)
    assert (found is None) == (not differing)
    assert found is None or (found in differing and len(found) == len(differing[0]))


def test_a_start_that_differs_only_on_the_empty_input_is_merged():
    parity = Moore([{"a": 1}, {"a": 2}, {"a": 1}], [None, "odd", "even"])
    assert parity.minimised() == Moore([{"a": 1}, {"a": 0}], ["even", "odd"])


def test_memory_finds_the_suffix_that_decides():
    last_two = Moore.explore("aa", lambda s: {m: s[1] + m for m in "ab"}, lambda s: s[0])
    assert last_two.memory(5) == 2
    assert TOMITA["tomita-5"].memory(5) is None


def test_sampling_is_uniform_over_the_inputs_with_that_answer():
    machine, rng = TOMITA["tomita-4"], np.random.default_rng(0)
    counts = Counter(sample(machine, 4, 3000, rng, ["False"]))
    assert set(map("".join, counts)) == {"0000", "0001", "1000"}
    assert min(counts.values()) > 900
    assert sample(machine, 2, 5, rng, ["False"]) == []
