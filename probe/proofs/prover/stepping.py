"""The network, stepped on sets of states."""

import numpy as np

from probe.proofs.prover.zonotopes import Sets
from probe.proofs.weights import Linear, Weights

CELL_LIMIT = 2.0**25
"""At which a float32 cell stops growing."""


def stepped(network: Weights, states: Sets, words: np.ndarray) -> Sets:
    """Each set after its word."""
    units, taken = network.units, states.count
    top, parts = Sets.of_points(network.embedding[words]), list[Sets]()
    for layer in network.layers:
        hidden, cell = states.block(len(parts), units), None
        inputs, recurrent = top.mapped(layer.from_input), hidden.mapped(layer.from_hidden)
        match network.kind:
            case "tanh":
                top = (inputs + recurrent).tanh()
            case "relu":
                top = (inputs + recurrent).relu().within(0, np.inf)
            case "gru":
                gates = (inputs.block(0, 2 * units) + recurrent.block(0, 2 * units)).sigmoid()
                proposed = inputs.block(2, units) + gates.block(0, units) * recurrent.block(
                    2, units
                )
                top = proposed.tanh().towards(hidden, gates.block(1, units))
            case "lstm":
                terms = inputs + recurrent
                gates = terms.block(0, 2 * units).sigmoid()
                written = gates.block(0, units) * terms.block(2, units).tanh()
                cell = gates.block(1, units) * states.block(len(parts) + 1, units) + written
                cell = cell.within(-CELL_LIMIT, CELL_LIMIT).with_fuzz_as_generators(taken)
                taken += units
                top = (terms.block(3, units).sigmoid() * cell.tanh()).within(-1, 1)
        top = top.with_fuzz_as_generators(taken)
        taken += units
        parts += [top] if cell is None else [top, cell]
    return Sets.joined(parts, axis=-1)


def margins(network: Weights, states: Sets, answer: int) -> np.ndarray:
    """The least by which that class leads the others, in each set."""
    blocks = network.width // network.units
    top = states.block(blocks - (2 if network.kind == "lstm" else 1), network.units)
    rivals = np.arange(len(network.classes)) != answer
    gaps = Linear(*(each[answer] - each[rivals] for each in network.readout))
    sizes = Linear(*(np.abs(each[answer]) + np.abs(each[rivals]) for each in network.readout))
    return top.mapped(gaps, sizes).low.min(axis=1, initial=np.inf)
