"""Whatever the float32 network computes lies within the prover's bounds, and the checker's."""

import numpy as np
import pytest
import torch

from probe.models.architecture import Architecture, Vocabulary
from probe.models.build import build_network
from probe.proofs.checker import arithmetic, cells
from probe.proofs.prover import stepping
from probe.proofs.prover.zonotopes import Sets
from probe.proofs.weights import Weights

SHAPES = {
    "tanh": {"cell": "srn"},
    "relu": {"cell": "srn", "nonlinearity": "relu"},
    "gru": {"cell": "gru"},
    "lstm": {"cell": "lstm"},
}
WORDS, CLASSES = ["a", "b"], ["x", "y", "z"]


class Checker:
    box = staticmethod(lambda low, high: cells.box(low.astype(float), high.astype(float)))
    step = staticmethod(lambda weights, bounds, word: cells.step(weights, bounds, WORDS[word]))
    lead = staticmethod(lambda weights, bounds: cells.least_lead(weights, bounds, CLASSES[1]))


class Prover:
    box = Sets.of_boxes
    step = staticmethod(lambda weights, sets, word: stepping.stepped(weights, sets, [word]))
    lead = staticmethod(lambda weights, sets: stepping.margins(weights, sets, 1))


def some_network(kind, rng):
    shape = Architecture(
        hidden=int(rng.integers(1, 7)), layers=int(rng.integers(1, 4)), **SHAPES[kind]
    )
    network = build_network(shape, Vocabulary(WORDS, CLASSES), int(rng.integers(1000)))
    gain = rng.choice([0.5, 2, 8])
    for weight in network.requires_grad_(False).parameters():
        weight *= gain
    return network


def some_box(weights, rng):
    """From a point, where only rounding matters, to one with cells as large as they can be."""
    centre = rng.uniform(-1, 1, weights.width) * np.where(weights.is_cell, 4, 1)
    radius = rng.choice([0, 1e-6, 1e-3, 0.05, 0.5]) * rng.random(weights.width)
    limit = np.where(weights.is_cell, np.inf, 1)
    low, high = (centre - radius).clip(-limit, limit), (centre + radius).clip(-limit, limit)
    runs_away = weights.is_cell & (rng.random(weights.width) < rng.choice([0, 0.3]))
    high[runs_away] = rng.choice([30, 2.0**25])
    return low[None].astype(np.float32), high[None].astype(np.float32)


@pytest.mark.parametrize("side", [Checker, Prover])
@pytest.mark.parametrize("kind", SHAPES)
def test_sampled_states_stay_within_their_bounds(kind, side):
    rng = np.random.default_rng(0)
    for _ in range(25):
        network = some_network(kind, rng)
        weights, running = Weights.of(network), network.stepping()
        low, high = some_box(weights, rng)
        shares = rng.uniform(-1, 2, (300, weights.width)).clip(0, 1)  # many lie on a face
        states = torch.tensor((low + shares * (high - low)).clip(low, high), dtype=torch.float32)
        bounds = side.box(low, high)
        for word in rng.integers(2, size=4):
            bounds = side.step(weights, bounds, word)
            states = running.step(states, torch.full((len(states),), word))
            assert (bounds.low <= states.numpy()).all() and (states.numpy() <= bounds.high).all()
            logits = running.read(states).double()
            leads = logits[:, 1] - logits[:, [0, 2]].amax(dim=1)
            assert side.lead(weights, bounds)[0] <= leads.min()


@pytest.mark.parametrize("side", [Checker, Prover])
@pytest.mark.parametrize("kind", SHAPES)
def test_the_bounds_keep_correlations(kind, side):
    """On a small box they are as narrow as the step's derivative allows, which boxes are not."""
    shape = Architecture(hidden=8, **SHAPES[kind])
    network = build_network(shape, Vocabulary(WORDS, CLASSES), 0).requires_grad_(False)
    weights, running, radius = Weights.of(network), network.stepping(), 0.003
    centre = np.full((1, weights.width), 0.2, np.float32)

    def two_steps(state):
        return running.step(running.step(state, torch.tensor([0])), torch.tensor([1]))[0]

    derivative = torch.autograd.functional.jacobian(two_steps, torch.tensor(centre))
    bounds = side.step(
        weights, side.step(weights, side.box(centre - radius, centre + radius), 0), 1
    )
    assert (bounds.high - bounds.low).sum() < 1.15 * 2 * radius * derivative.abs().sum()


def test_torch_rounds_as_the_theorem_assumes():
    generator, allowed = torch.Generator().manual_seed(0), arithmetic.FUNCTION_ERROR / 2
    values = torch.randn(3, 100_001, generator=generator) * torch.logspace(-3, 2, 100_001)
    for function in (torch.tanh, torch.sigmoid):
        assert (function(values) - function(values.double())).abs().max() <= allowed
        assert function(values).abs().max() <= 1
    start, end, share = values[0].tanh(), values[1].tanh(), values[2].sigmoid()
    mean = start.lerp(end, share)
    error = (mean - start.double().lerp(end.double(), share.double())).abs()
    assert (error <= allowed * (start.abs() + end.abs())).all()
    assert (start.minimum(end) <= mean).all() and (mean <= start.maximum(end)).all()
    assert torch.tensor(cells.LARGEST_CELL) + 1 == cells.LARGEST_CELL
