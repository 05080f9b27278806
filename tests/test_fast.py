"""The fast path against stock modules, plain autograd and default optimisers."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn

from probe import Possessive, Reflexive
from probe.training.descent import Descent
from probe.training.fast import traced
from probe.training.fast.deferred import Deferred, backpropagate
from probe.training.fast.written_out import WrittenOut
from probe.training.loop import Trainer, batches
from probe.training.plan import Plan

STOCK = {"lstm": nn.LSTM, "gru": nn.GRU, "srn": nn.RNN}
CLOSE = {"atol": 1e-10, "rtol": 1e-7}


def trainer_of(task, **settings):
    trainer = Trainer(Plan.of(task, {"hidden": 7, **settings}))
    trainer.network.double()
    return trainer


def stock_copy(module, cell, inputs):
    stock = STOCK[cell](inputs, 7).double()
    stock.load_state_dict(module.state_dict())
    return stock


def assert_same(ours, theirs):
    for mine, other in zip(ours.parameters(), theirs.parameters(), strict=True):
        torch.testing.assert_close(mine.grad, other.grad, **CLOSE)
        torch.testing.assert_close(mine, other, **CLOSE)


@pytest.mark.parametrize("cell", STOCK)
def test_classifier_gradients_and_updates_equal_stock_pytorchs(cell):
    trainer = trainer_of(Possessive(), cell=cell)
    stock = copy.deepcopy(trainer.network)
    stock.encoder = stock_copy(stock.encoder, cell, 7)
    optimizer = torch.optim.Adam(stock.parameters(), weight_decay=9e-3)
    for example in trainer.plan.splits["train"][::4]:
        batch = trainer.network.batch([example])
        optimizer.zero_grad()
        states, _ = stock.encoder(stock.embedding(batch.inputs[0]))
        loss = nn.functional.cross_entropy(stock.readout(states[-1:]), batch.targets[0])
        loss.backward()
        optimizer.step()
        _, factors = trainer.descent.gradients(batch.inputs[0].numpy(), batch.targets.item())
        for parameter, (left, right) in zip(trainer.network.parameters(), factors, strict=True):
            parameter.grad = torch.from_numpy(left.T @ right).view_as(parameter)
        assert trainer.learn([[example]], None) == pytest.approx([loss.item()])
        assert_same(trainer.network, stock)


@pytest.mark.parametrize("cell", STOCK)
def test_at_full_size_in_single_precision_the_written_out_path_follows_autograd(cell):
    ours, theirs = (Trainer(Plan.of(Possessive(), {"cell": cell})) for _ in range(2))
    theirs.descent = Descent(theirs.network, theirs.optimizer, theirs.recipe)
    cut = [[example] for example in ours.plan.splits["train"][::6]]
    assert isinstance(ours.descent, WrittenOut)
    assert ours.learn(cut, None) == pytest.approx(theirs.learn(cut, None), abs=1e-3)
    # So a run can be resumed by either, as when it moves to a GPU.
    moments = (trainer.optimizer.state_dict()["state"] for trainer in (ours, theirs))
    torch.testing.assert_close(*moments, atol=1e-4, rtol=1e-2)


@pytest.mark.parametrize("change", [{"clip": 0.01}, {"optimizer": "sgd"}, {"batch_size": 2}])
def test_the_written_out_path_takes_no_recipe_that_it_would_not_follow(change):
    assert isinstance(trainer_of(Possessive(), **change).descent, Deferred)


def stock_loss(stock, batch, forced):
    """Frank and Petty's model a sentence at a time, so with no padding."""
    losses = []
    for ids, length, targets in zip(*batch, strict=True):
        encoded, state = stock.encoder(stock.embedding(ids[:length]))
        fed = torch.tensor(stock.boundary)
        for target, force in zip(targets[targets >= 0], forced, strict=False):
            hidden = (state[0] if isinstance(state, tuple) else state)[0]
            weights = (stock.attention.key(encoded) @ stock.attention.query(hidden)).softmax(0)
            inputs = torch.cat([stock.output_embedding(fed).relu(), weights @ encoded])
            output, state = stock.decoder(inputs[None], state)
            logits = stock.readout(output[0])
            losses.append(nn.functional.cross_entropy(logits, target))
            fed = target if force else logits.argmax()
    return torch.stack(losses).mean()


@pytest.mark.parametrize("cell", STOCK)
def test_encoder_decoder_gradients_and_updates_equal_stock_pytorchs(cell):
    trainer = trainer_of(Reflexive(female_names=2, male_names=1), cell=cell)
    stock = copy.deepcopy(trainer.network)
    stock.encoder, stock.decoder = (
        stock_copy(stock.encoder, cell, 7),
        stock_copy(stock.decoder, cell, 14),
    )
    optimizer = torch.optim.SGD(stock.parameters(), lr=0.01)
    for seed in range(4):
        examples = trainer.plan.splits["train"][5 * seed :][:5]
        batch = trainer.network.batch(examples)
        optimizer.zero_grad()
        stock_loss(stock, batch, np.random.default_rng(seed).random(7) < 0.5).backward()
        optimizer.step()
        trainer.learn([examples], np.random.default_rng(seed))
        assert_same(trainer.network, stock)


@pytest.mark.parametrize(
    "shape", [{"layers": 2}, {"bidirectional": True}, {"cell": "srn", "nonlinearity": "relu"}]
)
@pytest.mark.parametrize(("task", "attention"), [(Possessive(), "none"), (Reflexive(), "additive")])
def test_other_shapes_get_plain_autograds_gradients(task, attention, shape):
    trainer = trainer_of(task, attention=attention, **shape)
    network, plain = trainer.network, copy.deepcopy(trainer.network)
    batch = network.batch(trainer.plan.splits["train"][:60:7])
    backpropagate(network, batch)
    nn.functional.cross_entropy(plain(batch).transpose(1, 2), batch.targets).backward()
    assert_same(network, plain)


def assert_trains_as_untraced(trainer):
    plain = Trainer(trainer.plan)
    plain.descent = Deferred(plain.network, plain.optimizer, plain.recipe)
    cut = batches(trainer.plan.splits["train"], trainer.recipe, np.random.default_rng(0))[:30]
    ours, theirs = (each.learn(cut, np.random.default_rng(1)) for each in (trainer, plain))
    assert ours == theirs
    assert all(map(torch.equal, trainer.network.parameters(), plain.network.parameters()))


@pytest.fixture
def soon_traced(monkeypatch):
    monkeypatch.setattr(traced, "TRACE_AFTER", 2)

    def trainer(task, traces=1, **settings):  # each trace takes seconds
        monkeypatch.setattr(traced, "MOST_TRACES", traces)
        return Trainer(Plan.of(task, {"hidden": 7, **settings}))

    return trainer


FEW_NAMES = Reflexive(female_names=3, male_names=2)
TWO_WAYS = {"layers": 2, "bidirectional": True, "batch_size": 3, "clip": 0.1}
TRACEABLE = [
    (FEW_NAMES, {"cell": "srn", "traces": 2}),
    (FEW_NAMES, {"cell": "gru", "attention": "none", "teacher_forcing": 1}),
    (FEW_NAMES, {"cell": "lstm", "attention": "additive", "clip": 0.1}),
    (Possessive(), TWO_WAYS | {"cell": "srn", "traces": 3}),  # padded and not
    (Possessive(), TWO_WAYS | {"cell": "lstm", "layers": 1}),
]


@pytest.mark.parametrize(("task", "settings"), TRACEABLE)
def test_tracing_changes_no_bit_so_a_resumed_run_may_trace_at_another_step(
    soon_traced, task, settings
):
    trainer = soon_traced(task, **settings)
    assert_trains_as_untraced(trainer)
    assert any(trainer.descent.seen[shape] > 3 for shape in trainer.descent.traces)


def test_a_trace_is_not_used_for_a_batch_with_more_padding(soon_traced):
    trainer = soon_traced(Possessive(), cell="srn", batch_size=2)
    ordered = sorted(trainer.plan.splits["train"], key=lambda example: len(example.input))
    trainer.learn([ordered[-2:]] * 2, None)
    assert trainer.descent.traces
    padded = [ordered[0], ordered[-1]]
    expected = backpropagate(trainer.network, trainer.network.batch(padded)).item()
    assert trainer.learn([padded], None) == [expected]


def test_threads_can_trace_at_once(soon_traced):
    trainers = [soon_traced(FEW_NAMES, cell="srn", seed=seed) for seed in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(assert_trains_as_untraced, trainers))
    assert all(trainer.descent.traces for trainer in trainers)


def test_training_goes_on_without_torchscript(soon_traced, monkeypatch, caplog):
    monkeypatch.delattr(torch._C, "_create_graph_by_tracing")
    trainer = soon_traced(Possessive(), cell="srn", batch_size=2)
    assert_trains_as_untraced(trainer)
    assert sum(count > 2 for count in trainer.descent.seen.values()) > 1
    assert not trainer.descent.traces
    assert caplog.text.count("more slowly") == 1


def test_a_trace_is_not_left_in_torchs_registry_which_is_never_emptied(soon_traced):
    registered = torch.jit._state._python_cu.get_functions
    before = len(registered())
    trainer = soon_traced(Possessive(), cell="srn", batch_size=2)
    trainer.learn([trainer.plan.splits["train"][:2]] * 2, np.random.default_rng(0))
    assert trainer.descent.traces
    assert len(registered()) == before
