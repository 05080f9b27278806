"""Counter and stack machines, the inputs that are drawn from them, and their rules in words."""

from itertools import product

import numpy as np
import pytest
from stores import LANGUAGES

from probe.automata.routes import Routes
from probe.automata.store import Contents, Store, StoreMachine, Symbol
from probe.automata.store_writer import as_labelled


def machine(store, moves, *states):
    """Each state is its transitions, and the signs at which it accepts."""
    transitions = [{Symbol(*symbol): to for symbol, to in row.items()} for row, _ in states]
    outputs = [dict.fromkeys(signs, "True") for _, signs in states]
    return StoreMachine(store, tuple(moves), transitions, outputs, "False")


MACHINES = {
    "anbn": machine(
        Store("counter", ("a",), ("b",)),
        "ab",
        ({("a", 1, 0): 0, ("a", 1, 1): 0, ("b", -1, 1): 1}, []),
        ({("b", -1, 1): 1}, [0]),
    ),
    "majority": machine(
        Store("counter", ("a",), ("b",)),
        "ab",
        ({(m, by, sign): 0 for m, by in [("a", 1), ("b", -1)] for sign in (-1, 0, 1)}, [1]),
    ),
    "marked reversal": machine(
        Store("stack", ("a", "b"), ("a", "b"), mark="#"),
        "ab#",
        ({(m, 1, s): 0 for m in "ab" for s in (0, 1)} | {("#", 0, 0): 1, ("#", 0, 1): 1}, []),
        ({(m, -1, 1, m): 1 for m in "ab"}, [0]),
    ),
}


@pytest.mark.parametrize("name", MACHINES)
def test_a_machine_decides_its_language(name):
    known = LANGUAGES[name]
    for text in ("".join(t) for n in range(1, 8) for t in product(known.alphabet, repeat=n)):
        assert MACHINES[name].answer(text) == str(known.accepts(text)), text


@pytest.mark.parametrize("name", MACHINES)
@pytest.mark.parametrize("depth", [1, 2, 30])
def test_routes_give_members_of_just_the_depth_asked_for(name, depth):
    members = Routes(MACHINES[name], 40).through(depth, 10, np.random.default_rng(0))
    assert len(members) == 10
    assert all(LANGUAGES[name].accepts("".join(member)) for member in members)
    assert {MACHINES[name].store.depth(member) for member in members} == {depth}


def test_a_machine_that_never_goes_deep_has_no_deep_route():
    store = Store("counter", ("a",), ("b",))
    routes = Routes(machine(store, "ab", ({("a", 1, 0): 0, ("b", -1, 1): 0}, [0])), 10)
    assert routes.through(1, 1, np.random.default_rng(0)) == [("a", "b")]
    assert routes.through(2, 1, np.random.default_rng(0)) == []


def test_a_counter_goes_below_zero_and_a_stack_stays_empty():
    assert Store("counter", ("a",), ("b",)).rewrite("bb")[1] == Contents(-2)
    assert Store("stack", ("a",), ("b",)).rewrite("bb")[1] == Contents(0)


def test_rules_name_only_the_conditions_that_matter():
    drawn = as_labelled(MACHINES["anbn"])
    assert drawn.transitions == [
        {"a / +1": 0, "b if count > 0 / −1": 1},
        {"b if count > 0 / −1": 1},
    ]
    assert drawn.outputs == ["False", "True if count = 0"]
    assert as_labelled(MACHINES["majority"]).transitions == [{"a / +1": 0, "b / −1": 0}]
    assert "a if top is a / pop" in as_labelled(MACHINES["marked reversal"]).transitions[1]
