"""A counter or stack machine in words: as a table of rules, and as a graph to draw."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from probe.automata.moore import Moore
from probe.automata.routes import Routes
from probe.automata.store import StoreMachine, Symbol

SHALLOW = 24
"""Deep enough for each state to have been shown all that it can be."""
HEIGHTS: dict[tuple[int, ...], str] = {(0,): "empty", (1,): "not empty"}
SIGNS: dict[tuple[int, ...], str] = {
    (-1,): "count < 0",
    (0,): "count = 0",
    (1,): "count > 0",
    (-1, 0): "count ≤ 0",
    (0, 1): "count ≥ 0",
    (-1, 1): "count ≠ 0",
}
EFFECTS = {"counter": {1: "+1", -1: "−1", 0: ""}, "stack": {1: "push", -1: "pop", 0: ""}}


class ControlRule(NamedTuple):
    state: int
    move: str
    condition: str
    effect: str
    target: int


def rules(machine: StoreMachine) -> list[ControlRule]:
    """A condition is left out where it holds for all that the state can be shown with that move."""
    shown = Routes(machine, SHALLOW).symbols
    found = []
    for state, row in enumerate(machine.transitions):
        groups = defaultdict(set)
        for symbol, target in row.items():
            groups[symbol.move, symbol.change, target].add(symbol)
        for (move, change, target), symbols in groups.items():
            possible = {each for each in shown[state] if (each.move, each.change) == (move, change)}
            condition = "" if symbols >= possible else _condition(machine, symbols)
            effect = EFFECTS[machine.store.kind][change]
            found.append(ControlRule(state, move, condition, effect, target))
    return sorted(found, key=lambda rule: (rule.state, machine.moves.index(rule.move)))


def as_labelled(machine: StoreMachine) -> Moore:
    """The control, with labels such as `b if count > 0 / −1` for its moves and its outputs."""
    alike = defaultdict(list)
    for rule in rules(machine):
        alike[rule._replace(move="")].append(rule.move)
    transitions: list[dict[str, int]] = [{} for _ in machine.transitions]
    for rule, moves in alike.items():
        condition = f" if {rule.condition}" if rule.condition else ""
        effect = f" / {rule.effect}" if rule.effect else ""
        transitions[rule.state][" or ".join(moves) + condition + effect] = rule.target
    return Moore(transitions, [_output(machine, state) for state in range(len(transitions))])


def _output(machine: StoreMachine, state: int) -> str:
    signs = defaultdict(list)
    for sign, answer in machine.outputs[state].items():
        signs[answer].append(sign)
    said = [
        f"{answer} if {level}" if (level := _level(machine, each)) else answer
        for answer, each in signs.items()
    ]
    return "; ".join(said) or machine.otherwise


def _condition(machine: StoreMachine, symbols: Collection[Symbol]) -> str:
    tops = sorted(symbol.popped for symbol in symbols if symbol.popped is not None)
    signs = [symbol.sign for symbol in symbols if symbol.popped is None]
    on_top = f"top is {' or '.join(tops)}" if tops else ""
    return " or ".join(filter(None, [on_top, _level(machine, signs)]))


def _level(machine: StoreMachine, signs: Collection[int]) -> str:
    """Empty if these signs say nothing of the level."""
    wording = HEIGHTS if machine.store.kind == "stack" else SIGNS
    return wording.get(tuple(sorted(set(signs))), "")
