"""The stack network: with hard actions it is a list, and a report shows what it does."""

import numpy as np
import pytest
import torch
from helpers import analysed

import probe
from probe.models.recurrent.stack import ACTIONS, operated
from probe.models.tap import Tap

TASK = probe.Automaton("dyck-1", examples=100, max_length=8)


def as_a_list(actions, items, depth):
    stack = []
    for action, item in zip(actions, items, strict=True):
        if action == "push":
            stack = [item, *stack][:depth]
        elif action == "pop":
            stack = stack[1:]
        yield np.array(stack + [np.zeros_like(item)] * (depth - len(stack)))


@pytest.mark.parametrize("depth", [2, 5, 64])
@pytest.mark.parametrize("seed", range(3))
def test_with_hard_actions_a_networks_stack_behaves_as_a_list(depth, seed):
    run = probe.train(TASK, cell="stack", hidden=4, stack_depth=depth, epochs=1, save=False)
    rng = np.random.default_rng(seed)
    actions, tokens = rng.choice(ACTIONS, 60, p=[0.5, 0.35, 0.15]), tuple(rng.choice([*"()"], 60))
    edits = [
        probe.Edit(name, lambda _, at, name=name: torch.tensor(actions == name)[at.positions, None])
        for name in ACTIONS
    ]
    tap = Tap([0], run.network.checked(edits, [tokens]), keep=lambda name: True)
    run.network.logits([probe.Example(tokens)], tap)
    item, top, below = (tap.kept(f"encoder/layer0/{part}")[0] for part in ("item", "top", "below"))
    stacks = torch.cat([top, below], dim=1).view(60, depth, -1)
    np.testing.assert_array_equal(stacks, list(as_a_list(actions, item.numpy(), depth)))


def test_soft_actions_mix_the_three_stacks():
    stack, item = torch.tensor([[1.0, 10.0]]), torch.tensor([[100.0]])
    push, pop, keep = torch.tensor([0.5, 0.3, 0.2]).view(3, 1, 1)
    mixed = operated(stack, item, push, pop, keep, depth=9)
    assert mixed[0].tolist() == pytest.approx([50 + 3 + 0.2, 0.5 + 0 + 2, 5])


def test_geometry_shows_the_stack_along_an_input():
    run = probe.train(TASK, cell="stack", hidden=4, layers=2, epochs=1, save=False)
    result, trace = probe.analyze("geometry", run, text="( ( ) )"), run.trace("( ( ) )")
    for layer, stack in enumerate(result.runs[0]["stacks"]):
        assert any(name.endswith(f"stack-layer{layer}") for name in result.figures)
        for part in (*ACTIONS, "top"):
            expected = trace[f"encoder/layer{layer}/{part}"].squeeze()
            np.testing.assert_allclose(stack[part], expected, atol=1e-4)
    assert layer == 1
    assert "stacks" not in analysed("geometry", probe.train(TASK, hidden=4, epochs=1))[0]
