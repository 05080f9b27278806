import re
from collections import Counter
from itertools import groupby, product

import pytest

from probe import Automaton

STRINGS = ["".join(bits) for length in range(1, 10) for bits in product("01", repeat=length)]


def no_odd_zeros_after_odd_ones(text):
    odd_runs = "".join(bit for bit, run in groupby(text) if len(list(run)) % 2)
    return "10" not in odd_runs


DEFINITIONS = {
    1: lambda text: "0" not in text,
    2: lambda text: bool(re.fullmatch("(10)*", text)),
    3: no_odd_zeros_after_odd_ones,
    4: lambda text: "000" not in text,
    5: lambda text: text.count("0") % 2 == text.count("1") % 2 == 0,
    6: lambda text: (text.count("0") - text.count("1")) % 3 == 0,
    7: lambda text: bool(re.fullmatch("0*1*0*1*", text)),
}


@pytest.mark.parametrize("number", DEFINITIONS)
def test_tomita_languages_match_their_definitions(number):
    task = Automaton(file=f"Tomita{number}").loaded()
    assert [task.answer(tuple(text)) for text in STRINGS] == [
        (str(DEFINITIONS[number](text)),) for text in STRINGS
    ]


def test_counter_languages_match_their_definitions():
    anbn, dyck = Automaton(file="aⁿbⁿ").loaded(), Automaton(file="dyck-1").loaded()
    for text in STRINGS:
        letters, brackets = (text.translate(str.maketrans("01", pair)) for pair in ("ab", "()"))
        half, reduced = len(text) // 2, brackets
        while "()" in reduced:
            reduced = reduced.replace("()", "")
        assert anbn.answer(tuple(letters)) == (str(letters == "a" * half + "b" * half),)
        assert dyck.answer(tuple(brackets)) == (str(not reduced),)


@pytest.mark.parametrize("name", ["tomita-2", "tomita-5", "anbn"])
def test_classes_are_balanced_and_no_input_crosses_splits(name):
    _, splits = Automaton(file=name).build(0)
    counts = Counter(example.target for example in splits["train"])
    assert min(counts.values()) > 0.6 * max(counts.values()) and len(counts) == 2
    inputs = [{example.input for example in split} for split in splits.values()]
    assert len(set.union(*inputs)) == sum(map(len, inputs))


def test_anbn_has_every_a_i_b_j():
    _, splits = Automaton(file="anbn").build(0)
    inputs = {"".join(example.input) for split in splits.values() for example in split}
    assert {"a" * i + "b" * j for i in range(31) for j in range(31 - i) if i + j} <= inputs
