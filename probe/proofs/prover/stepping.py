"""The cells' equations, on sets of states. The checker has its own, so as to share no mistake."""

import numpy as np

from probe.proofs.prover.zonotopes import Sets
from probe.proofs.weights import Linear, Weights

CELL_LIMIT = 2.0**25
"""At which a float32 cell stops growing."""


def stepped(network: Weights, states: Sets, words: np.ndarray) -> Sets:
    """Each set after its word."""
    units = network.units
    top = Sets.of_points(network.embedding[words])
    parts: list[Sets] = []
    for layer in network.layers:
        hidden = states.block(len(parts), units)
        from_input = top.mapped(layer.from_input)
        from_hidden = hidden.mapped(layer.from_hidden)
        taken = states.count + len(parts) * units  # each new part has added its own generators
        match network.kind:
            case "tanh":
                top = (from_input + from_hidden).tanh()
            case "relu":
                top = (from_input + from_hidden).relu().within(0, np.inf)
            case "gru":
                top = _gru(from_input, from_hidden, hidden, units)
            case "lstm":
                cell = states.block(len(parts) + 1, units)
                top, cell = _lstm(from_input + from_hidden, cell, units, taken)
                taken += units
        top = top.with_fuzz_as_generators(taken)
        parts += [top, cell] if network.kind == "lstm" else [top]
    return Sets.joined(parts, axis=-1)


def _gru(from_input: Sets, from_hidden: Sets, hidden: Sets, units: int) -> Sets:
    gates = (from_input.block(0, 2 * units) + from_hidden.block(0, 2 * units)).sigmoid()
    reset, update = gates.block(0, units), gates.block(1, units)
    candidate = (from_input.block(2, units) + reset * from_hidden.block(2, units)).tanh()
    return candidate.towards(hidden, update)


def _lstm(terms: Sets, cell: Sets, units: int, taken: int) -> tuple[Sets, Sets]:
    """The new hidden state, and the new cell."""
    gates = terms.block(0, 2 * units).sigmoid()
    i, f = gates.block(0, units), gates.block(1, units)
    g, o = terms.block(2, units).tanh(), terms.block(3, units).sigmoid()
    cell = (f * cell + i * g).within(-CELL_LIMIT, CELL_LIMIT).with_fuzz_as_generators(taken)
    return (o * cell.tanh()).within(-1, 1), cell


def margins(network: Weights, states: Sets, answer: int) -> np.ndarray:
    """The least by which that class leads the others, in each set."""
    top = states.block(network.top_part, network.units)
    rivals = np.arange(len(network.classes)) != answer
    gaps = Linear(*(each[answer] - each[rivals] for each in network.readout))
    sizes = Linear(*(np.abs(each[answer]) + np.abs(each[rivals]) for each in network.readout))
    return top.mapped(gaps, sizes).low.min(axis=1, initial=np.inf)
