"""Modules on which a hook shows something other than it seems to."""

import numpy as np
import pytest
import torch
from helpers import analysed
from modules import WIDTH, Pooled, Stock, made, wrapped
from torch import nn
from torch.nn import functional

import probe
from probe import Edit, ProbeError
from probe.tasks.base import Example
from probe.tasks.formal.classic import TOMITA


def layers(run):
    return {site.short_name: site.layer for site in run.sites.values() if site.role == "hidden"}


class Sorted(Stock):
    """Sorts by length. With equal lengths, that shuffles only a large batch."""

    def forward(self, ids):
        order = (ids >= 0).sum(dim=1).argsort(descending=True)
        return self.head(self.states(ids[order]).mean(dim=1))[order.argsort()]


class InPieces(Stock):
    def forward(self, ids):
        return self.head(torch.cat([self.states(piece) for piece in ids.split(16)]).mean(dim=1))


@pytest.mark.parametrize("kind", [Sorted, InPieces])
def test_states_stay_with_their_inputs_in_a_large_batch(kind):
    module = made(kind)
    ids = torch.randint(2, (70, 9))
    trace = wrapped(module).trace([list(map(str, row)) for row in ids.tolist()])
    expected = module.states(ids).flatten(0, 1).detach()
    np.testing.assert_allclose(trace["hidden"], expected, atol=1e-6)


class Window(Pooled):
    def forward(self, ids):
        return super().forward(ids[:, -16:])


def test_states_are_not_given_for_words_that_were_cut_off():
    run = wrapped(made(Window))
    assert len(run.trace([["1"] * 16])["hidden"]) == 16
    with pytest.raises(ProbeError, match="on inputs of 17 words, core does not give one vector"):
        run.trace([["1"] * 17])
    assert not wrapped(made(Window), "tomita-4", max_length=20, examples=200, save=True).sites


class Inline(nn.Module):
    """No submodule returns its state."""

    wrapping = Stock.wrapping

    def __init__(self):
        super().__init__()
        self.table, self.head = nn.Embedding(2, WIDTH), nn.Linear(WIDTH, 2)
        self.from_word, self.from_state = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, ids):
        state = torch.zeros(len(ids), WIDTH)
        for column in ids.T:
            state = (self.from_word(self.table(column)) + self.from_state(state)).tanh()
        return self.head(state)


def test_a_vector_without_memory_is_not_taken_for_the_state():
    run = wrapped(made(Inline))
    assert run.sites["encoder/from_word"].role == "activation"
    with pytest.raises(ProbeError, match=r"nn\.Identity"):
        probe.analyze("diagnostic", run)


class Branching(Stock):
    def __init__(self, share=1):
        super().__init__()
        self.other, self.share = nn.GRU(WIDTH, WIDTH, batch_first=True), share

    def forward(self, ids):
        embedded = self.table(ids)
        return self.head(self.core(embedded)[0] + self.share * self.other(embedded)[0])


def test_parallel_layers_share_a_number_and_one_that_is_not_used_is_no_layer():
    assert layers(wrapped(made(Branching))) == {"core/layer0/hidden": 0, "other/layer0/hidden": 0}
    assert layers(wrapped(made(Branching, 0))) == {"core/layer0/hidden": 0}
    assert layers(wrapped(made(Branching), sites={"core": "activation"})) == {
        "other/layer0/hidden": 0
    }


def test_a_recurrent_layer_above_a_convolution_is_found():
    class Smoothed(Stock):
        def __init__(self):
            super().__init__()
            self.window = nn.Conv1d(WIDTH, WIDTH, 3, padding=1)

        def states(self, ids):
            return self.core(self.window(self.table(ids).mT).mT)[0]

    run = wrapped(made(Smoothed))
    assert layers(run) == {"core/layer0/hidden": 0} and not run.network.sites.causal


def test_an_edit_goes_through_the_users_own_hook():
    module = made(Stock)
    module.core.register_forward_hook(lambda core, given, out: (out[0].relu(), out[1]))
    run, same = wrapped(module), Edit("hidden", lambda values, at: values)
    np.testing.assert_allclose(run.logits("0 1", [same]), run.logits("0 1"), atol=1e-6)


def test_a_lambda_in_the_module_does_not_keep_the_twin_trained():
    plain, module = made(Pooled, nn.LSTM, seed=1), made(Pooled, nn.LSTM, seed=1)
    module.states = lambda ids: module.core(module.table(ids))[0]
    examples = [Example(("0", "1"))]
    twins = [wrapped(each).states(examples, untrained=True)["hidden"] for each in (plain, module)]
    np.testing.assert_array_equal(*twins)
    assert not np.allclose(twins[1], wrapped(module).states(examples)["hidden"])


class Step(nn.Module):
    """Of Tomita 4's own machine, on one-hot states."""

    def forward(self, state, ids):
        rows = [[row["0"], row["1"]] for row in TOMITA["tomita-4"].transitions]
        return torch.einsum("bs,sbt->bt", state, torch.eye(4)[torch.tensor(rows)[:, ids]])


class Machine(nn.Module):
    wrapping = Stock.wrapping | {"sites": ["shown"]}

    def __init__(self, goes_on_from_it):
        super().__init__()
        self.step, self.shown, self.goes_on_from_it = Step(), nn.Identity(), goes_on_from_it

    def forward(self, ids):
        state = torch.eye(4)[[0] * len(ids)]
        for column in ids.T:
            state = self.step.forward(state, column)
            shown = self.shown(state)
            state = shown if self.goes_on_from_it else state
        return 5 * torch.stack([shown[:, 3], shown[:, :3].sum(dim=1)], dim=1)


@pytest.mark.parametrize("is_read", [True, False])
def test_an_edit_to_a_copy_of_the_state_is_no_evidence_of_disuse(is_read):
    found, sentence = analysed("intervention", wrapped(Machine(is_read)))
    assert sentence.startswith("Cannot tell") != is_read
    assert found["effects"]["shown"]["all_changed"] == is_read


class TwoTables(Stock):
    def __init__(self):
        super().__init__()
        self.bag = nn.Embedding(2, WIDTH)

    def forward(self, ids, kept=1):
        bag = (self.bag(ids) * kept).mean(dim=1)
        return self.head(bag + self.core(self.table(ids) * kept)[0][:, -1])


@torch.no_grad()
def occluded(module, ids):
    logits = module(ids.expand(4, -1), 1 - functional.pad(torch.eye(3), (0, 0, 1, 0))[..., None])
    favour = (logits - logits.mean(dim=1, keepdim=True))[:, logits[0].argmax()]
    return favour[0] - favour[1:]


def test_attribution_uses_every_embedding():
    module = made(TwoTables)
    found = analysed("attribution", wrapped(module), text=["0 1 1"])[0]["attributions"][0]
    expected = occluded(module, torch.tensor([[0, 1, 1]]))
    np.testing.assert_allclose(found["occlusion"][0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (lambda model, ids: model(ids) + torch.eye(2)[ids[:, 0]], "by another way"),
        (lambda model, ids: model.head(model.states(ids).detach().mean(1)), "no gradient reaches"),
    ],
)
def test_attribution_refuses_where_embeddings_would_tell_only_part(forward, message):
    with pytest.raises(ProbeError, match=message):
        probe.analyze("attribution", wrapped(made(Pooled), forward=forward))
