"""The cells' equations, on bounds.

They follow `models/recurrent/cells.py` operation for operation, since each one rounds.
"""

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
NONLINEARITIES = {"tanh": tanh, "relu": relu}


def box(low: np.ndarray, high: np.ndarray) -> Bounds:
    return named(between(low, high), 0, low.shape[1])


def step(network: Weights, state: Bounds, word: str) -> Bounds:
    """Each value of the new state gets a new ξ, for its error."""
    known = state.shared.shape[1]
    room_for_new = [(0, 0), (0, network.width), (0, 0)]
    before = iter(state._replace(shared=np.pad(state.shared, room_for_new)).split(network.parts))
    after: list[Bounds] = []

    def as_part(number: int, x: Bounds) -> Bounds:
        return named(x, first=known + number * network.units, count=known + network.width)

    embedded = network.embedding[[network.words.index(word)]].astype(float)
    below = between(embedded, embedded)
    for layer in network.layers:
        hidden = next(before)
        from_input = dot(below, *layer.from_input)
        from_hidden = dot(hidden, *layer.from_hidden)
        if network.kind == "lstm":
            i, f, g, o = plus(from_input, from_hidden).split(4)
            cell = plus(times(sigmoid(f), next(before)), times(sigmoid(i), tanh(g)))
            cell = as_part(len(after) + 1, cell.clipped(-LARGEST_CELL, LARGEST_CELL))
            below = as_part(len(after), times(sigmoid(o), tanh(cell)).clipped(-1, 1))
            after += [below, cell]
            continue
        if network.kind == "gru":
            hidden = _gru(from_input, from_hidden, hidden)
        else:
            hidden = NONLINEARITIES[network.kind](plus(from_input, from_hidden))
        below = as_part(len(after), hidden)
        after.append(below)
    return Bounds(*(np.concatenate(fields, axis=-1) for fields in zip(*after, strict=True)))


def _gru(from_input: Bounds, from_hidden: Bounds, hidden: Bounds) -> Bounds:
    input_r, input_z, input_n = from_input.split(3)
    hidden_r, hidden_z, hidden_n = from_hidden.split(3)
    reset = sigmoid(plus(input_r, hidden_r))
    update = sigmoid(plus(input_z, hidden_z))
    candidate = tanh(plus(input_n, times(reset, hidden_n)))
    return mean(candidate, hidden, update)


def least_lead(network: Weights, state: Bounds, answer: str) -> np.ndarray:
    """On each path, a lower bound on how far the answer's logit is above every other."""
    top = state.split(network.parts)[network.top_part]
    weight, bias = (array.astype(float) for array in network.readout)
    own = network.classes.index(answer)
    error = dot_error(top, weight, bias)
    leads = exact_dot(top, weight[own] - weight, bias[own] - bias, error[:, [own]] + error)
    return np.delete(leads.low, own, axis=1).min(axis=1, initial=np.inf)
