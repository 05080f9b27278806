"""A one-layer classifier, an example at a time, with Adam: in NumPy, without autograd.

Every gradient is a product of two thin matrices with a row for each token, and is kept as those.
"""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import torch
from scipy.special import expit as sigmoid
from torch.optim import Optimizer

from probe.models.recurrent import cells
from probe.models.recurrent.network import Network
from probe.training.descent import Descent, Lesson
from probe.training.fast.kernels import adam, affine
from probe.training.recipes import Recipe

Array = np.ndarray
Factors = tuple[Array, Array]
"""The gradient `left.T @ right`."""


class WrittenOut(Descent):
    """Works in place on the network's and the optimiser's own memory."""

    model: Network

    def __init__(self, network: Network, optimizer: Optimizer, recipe: Recipe) -> None:
        super().__init__(network, optimizer, recipe)
        self.cell = WRITTEN_OUT_STEPS[network.encoder.cell.step]
        self.weights = [parameter.detach().numpy() for parameter in network.parameters()]
        self.moments, self.counts = [], []
        for parameter in network.parameters():
            state = optimizer.state[parameter]
            self.counts.append(state.setdefault("step", torch.zeros(())).numpy())
            mean, square = (
                state.setdefault(name, torch.zeros_like(parameter))
                for name in ("exp_avg", "exp_avg_sq")
            )
            self.moments.append([np.atleast_2d(t.detach()) for t in (parameter, mean, square)])

    def losses(self, lessons: Iterable[Lesson]) -> Iterator[float]:
        for lesson in lessons:
            inputs, _, targets = self.model.numbered(lesson.examples)
            with np.errstate(all="ignore"):  # the trainer reports a loss that is not finite
                loss, gradients = self.gradients(inputs[0], targets.item())
                self.apply(gradients)
            yield loss

    def gradients(self, ids: Array, target: int) -> tuple[float, list[Factors]]:
        """The loss, and its gradient for each of the network's parameters."""
        table, w_ih, w_hh, b_ih, b_hh, w_out, b_out = self.weights
        embedded = table[ids]
        hidden = np.zeros((len(ids) + 1, w_hh.shape[1]), table.dtype)
        carried, backwards = hidden[0], []
        for step, from_input in enumerate(affine(embedded, w_ih, b_ih)):
            from_hidden = affine(hidden[step : step + 1], w_hh, b_hh)[0] if step else b_hh
            hidden[step + 1], carried, backward = self.cell(from_input, from_hidden, carried)
            backwards.append(backward)
        logits = w_out @ hidden[-1] + b_out
        log_probabilities = logits - np.logaddexp.reduce(logits)

        d_logits = np.exp(log_probabilities)
        d_logits[target] -= 1
        d_input, d_recurrent = np.empty((2, len(ids), len(w_hh)), table.dtype)
        d_hidden, d_carried = d_logits @ w_out, hidden[0]
        for step in reversed(range(len(ids))):
            d_input[step], d_recurrent[step], d_carried = backwards[step](d_hidden, d_carried)
            if step:
                d_hidden = d_recurrent[step] @ w_hh

        ones = np.ones((len(ids), 1), table.dtype)
        one_hot = (ids[:, None] == np.arange(len(table))).astype(table.dtype)
        factors = [
            (one_hot, d_input @ w_ih),  # table
            (d_input, embedded),  # w_ih
            (d_recurrent[1:], hidden[1:-1]),  # w_hh; the first state is zero
            (ones, d_input),  # b_ih
            (ones, d_recurrent),  # b_hh
            (d_logits[None], hidden[-1:]),  # w_out
            (np.ones((1, 1), table.dtype), d_logits[None]),  # b_out
        ]
        return -float(log_probabilities[target]), factors

    def apply(self, gradients: list[Factors]) -> None:
        for count in self.counts:
            count += 1
        steps = int(self.counts[0])
        (settings,) = self.optimizer.param_groups
        beta1, beta2 = settings["betas"]
        decay = settings["weight_decay"]
        # Both bias corrections are folded into the step size and epsilon.
        correction = math.sqrt(1 - beta2**steps)
        step_size = settings["lr"] * correction / (1 - beta1**steps)
        constants = np.array(
            [decay, 1 - beta1, 1 - beta2, step_size, settings["eps"] * correction],
            self.weights[0].dtype,
        )
        for moments, factors in zip(self.moments, gradients, strict=True):
            adam(*moments, *factors, constants)


# A cell takes its two affine terms and what it carries: an LSTM its cell, a GRU its hidden state.
# It gives its hidden state, what it now carries, and the function that takes the gradients of
# those two results to the gradients of its three arguments.
Step = tuple[Array, Array, Callable[[Array, Array], tuple[Array, Array, Array]]]


def _srn(from_input: Array, from_hidden: Array, nothing: Array) -> Step:
    hidden = np.tanh(from_input + from_hidden)

    def backward(d_hidden: Array, d_nothing: Array) -> tuple[Array, Array, Array]:
        d_terms = d_hidden * (1 - hidden * hidden)
        return d_terms, d_terms, d_nothing

    return hidden, nothing, backward


def _gru(from_input: Array, from_hidden: Array, before: Array) -> Step:
    inputs, recurrent = from_input.reshape(3, -1), from_hidden.reshape(3, -1)
    reset, update = sigmoid(inputs[:2] + recurrent[:2])
    candidate = np.tanh(inputs[2] + reset * recurrent[2])
    kept = update * (before - candidate)
    hidden = candidate + kept

    def backward(d_hidden: Array, d_carried: Array) -> tuple[Array, Array, Array]:
        d_hidden = d_hidden + d_carried
        d_new = d_hidden * (1 - update)
        d_candidate = d_new * (1 - candidate * candidate)
        d_gated = d_candidate * reset
        d_gates = d_gated * recurrent[2] * (1 - reset), d_new * kept
        d_input, d_recurrent = (np.concatenate([*d_gates, d]) for d in (d_candidate, d_gated))
        return d_input, d_recurrent, d_hidden * update

    return hidden, hidden, backward


def _lstm(from_input: Array, from_hidden: Array, before: Array) -> Step:
    terms = (from_input + from_hidden).reshape(4, -1)
    (i, f), g, o = sigmoid(terms[:2]), np.tanh(terms[2]), sigmoid(terms[3])
    kept, written = f * before, i * g
    cell = kept + written
    squashed = np.tanh(cell)
    hidden = o * squashed

    def backward(d_hidden: Array, d_cell: Array) -> tuple[Array, Array, Array]:
        d_cell = d_cell + d_hidden * (o - hidden * squashed)
        d_i, d_f = d_cell * written * (1 - i), d_cell * kept * (1 - f)
        d_g, d_o = d_cell * (i - written * g), d_hidden * hidden * (1 - o)
        d_terms = np.concatenate([d_i, d_f, d_g, d_o])
        return d_terms, d_terms, d_cell * f

    return hidden, cell, backward


WRITTEN_OUT_STEPS: dict[object, Callable[[Array, Array, Array], Step]] = {
    cells.tanh_step: _srn,
    cells.gru_step: _gru,
    cells.lstm_step: _lstm,
}
