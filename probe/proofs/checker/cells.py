"""The network's equations, on bounds."""

import numpy as np

from probe.proofs.checker.arithmetic import (
    Bounds,
    between,
    dot,
    dot_error,
    exact_dot,
    mean,
    named,
    plus,
    relu,
    sigmoid,
    tanh,
    times,
)
from probe.proofs.weights import Weights

LARGEST_CELL = 2.0**25
"""An LSTM's cell grows by at most 1 a step, and here float32 can no longer add 1."""


def box(low: np.ndarray, high: np.ndarray) -> Bounds:
    return named(between(low, high), 0, low.shape[1])


def step(network: Weights, state: Bounds, word: str) -> Bounds:
    """Each value of the new state gets a new ξ, for its error."""
    known, units = state.shared.shape[1], network.units
    state = state._replace(shared=np.pad(state.shared, [(0, 0), (0, network.width), (0, 0)]))
    before, after = iter(state.split(network.width // units)), list[Bounds]()

    def kept(x: Bounds, place: int) -> Bounds:
        return named(x, known + place * units, known + network.width)

    embedded = network.embedding[[network.words.index(word)]].astype(float)
    below = between(embedded, embedded)
    for layer in network.layers:
        hidden, cells = next(before), []
        from_input, from_hidden = dot(below, *layer.from_input), dot(hidden, *layer.from_hidden)
        if network.kind == "lstm":
            i, f, g, o = plus(from_input, from_hidden).split(4)
            cell = plus(times(sigmoid(f), next(before)), times(sigmoid(i), tanh(g)))
            cells = [kept(cell.clipped(-LARGEST_CELL, LARGEST_CELL), len(after) + 1)]
            hidden = times(sigmoid(o), tanh(cells[0])).clipped(-1, 1)
        elif network.kind == "gru":
            input_r, input_z, input_n = from_input.split(3)
            hidden_r, hidden_z, hidden_n = from_hidden.split(3)
            candidate = tanh(plus(input_n, times(sigmoid(plus(input_r, hidden_r)), hidden_n)))
            hidden = mean(candidate, hidden, sigmoid(plus(input_z, hidden_z)))
        else:
            hidden = {"tanh": tanh, "relu": relu}[network.kind](plus(from_input, from_hidden))
        below = kept(hidden, len(after))
        after += [below, *cells]
    return Bounds(*(np.concatenate(fields, axis=-1) for fields in zip(*after, strict=True)))


def least_lead(network: Weights, state: Bounds, answer: str) -> np.ndarray:
    """On each path, a lower bound on how far the answer's logit is above every other."""
    top = state.split(network.width // network.units)[-2 if network.kind == "lstm" else -1]
    weight, bias = (array.astype(float) for array in network.readout)
    own, error = network.classes.index(answer), dot_error(top, weight, bias)
    leads = exact_dot(top, weight[own] - weight, bias[own] - bias, error[:, [own]] + error)
    return np.delete(leads.low, own, axis=1).min(axis=1, initial=np.inf)
