"""`probe.record` takes any module, and leaves it, its gradients and the random stream alone."""

import copy
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from recorded import (
    IDS,
    SPELT,
    WORDS,
    Reader,
    assert_states_are_of_their_tokens,
    opened,
    record,
    seeded,
    spelt,
)
from torch import nn
from torch.nn import functional
from torch.nn.modules import module as hooks
from torch.nn.utils import parametrizations, prune
from torch.nn.utils.rnn import pack_padded_sequence
from torch.utils.checkpoint import checkpoint

import probe
from probe import ProbeError

REWEIGHTED = {
    "weight norm": lambda rnn: nn.utils.weight_norm(rnn, "weight_hh_l0"),
    "parametrised": lambda rnn: parametrizations.orthogonal(rnn, "weight_hh_l0"),
    "pruned": lambda rnn: prune.l1_unstructured(rnn, "weight_ih_l0", 0.5),
    "bfloat16": None,
    "autocast": None,
}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("kind", REWEIGHTED)
def test_weights_in_any_form(kind, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # not every CPU has its bfloat16
    model = seeded(Reader)
    if change := REWEIGHTED[kind]:
        seeded(change, model.rnn)
    if kind == "bfloat16":
        model.bfloat16()
    with torch.autocast("cpu", enabled=kind == "autocast"):
        trace = record(model)
        tolerance = 1e-5 if change else 0.02
        assert_states_are_of_their_tokens(trace, model, tolerance=tolerance)
    assert spelt(trace) == SPELT
    from_gates = trace["output_gate"] * np.tanh(trace["cell"])
    np.testing.assert_allclose(from_gates, trace["hidden"], atol=tolerance)


@pytest.mark.filterwarnings("ignore:LSTM with projections")
def test_a_projected_lstm_gives_its_hidden_state_alone():
    model = seeded(Reader, proj_size=2)
    trace = record(model)
    assert list(trace.sites) == ["encoder/layer0/hidden"]
    assert_states_are_of_their_tokens(trace, model)


def dropping(self, ids):
    vectors = functional.dropout(self.embedding(ids), 0.5)
    if self.packs:
        vectors = pack_padded_sequence(vectors, (ids > 0).sum(1), True, enforce_sorted=False)
    return self.rnn(vectors)[1][0]


@pytest.mark.parametrize("packs", [True, False])
def test_training_with_dropout_goes_as_it_would_unrecorded(packs):
    def trained(is_recorded):
        model = Reader(dropping, num_layers=3, dropout=0.5, bidirectional=packs)
        parametrizations.spectral_norm(model.rnn, "weight_hh_l0")  # moves on at each use
        model.packs, optimizer = packs, torch.optim.Adam(model.parameters(), 0.1)
        with probe.record(model, "own.h5", inputs=list(WORDS)) if is_recorded else nullcontext():
            for _ in range(2):
                model(IDS).sum().backward()
                optimizer.step()
        return [*model.state_dict().values(), torch.get_rng_state()]

    for plain, recorded in zip(seeded(trained, False), seeded(trained, True), strict=True):
        assert plain.equal(recorded)
    trace = opened()
    assert spelt(trace) == SPELT * 2
    from_gates = trace["output_gate"] * np.tanh(trace["cell"])
    np.testing.assert_allclose(from_gates, trace["hidden"], atol=1e-5)


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_nothing_is_left_behind_after_an_error(error):
    def fail(*arguments):
        raise error

    model = seeded(Transformer)
    model.encoder.layers[0].linear1.register_forward_hook(fail)
    with pytest.raises(error):
        record(model)
    assert not hooks._has_any_global_hook() and not torch.overrides.has_torch_function([IDS])
    assert torch._C._is_torch_function_enabled()


def test_a_checkpointed_call_counts_once():
    def read(self, ids):
        return checkpoint(self.block, self.embedding(ids), use_reentrant=True)

    model = seeded(Reader, read)
    model.block = seeded(nn.TransformerEncoderLayer, 4, 2, 8, batch_first=True)
    with probe.record(model, "own.h5"):
        model(IDS).sum().backward()
    assert list(opened().sites) == ["encoder/block"]


class OwnCell(nn.Module):
    """Its input goes a longer way than its state does."""

    def __init__(self):
        super().__init__()
        self.deep = nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4))
        self.weight = nn.Parameter(torch.randn(8, 4))

    def forward(self, vector, state):
        return vector + torch.tanh(torch.cat([self.deep(vector), state], dim=1) @ self.weight)


class Loop(nn.Module):
    def __init__(self, cell):
        super().__init__()
        self.embedding = nn.Embedding(4, 4, padding_idx=0)
        self.cells, self.out = nn.ModuleList([cell(), cell()]), nn.Linear(4, 2)

    def states(self, ids):
        states, tops = [torch.zeros(len(ids), 4)] * 2, []
        for vector in self.embedding(ids).unbind(1):
            for layer, cell in enumerate(self.cells):
                vector = states[layer] = cell(vector, states[layer])
            tops.append(vector)
        return torch.stack(tops, dim=1)

    def forward(self, ids):
        return self.out(self.states(ids))


@pytest.mark.parametrize(
    ("cell", "top"),
    [(OwnCell, "encoder/cells.1"), (lambda: nn.GRUCell(4, 4), "encoder/cells.1/layer0/hidden")],
)
def test_a_loop_over_cells(cell, top):
    trace = record(model := seeded(Loop, cell))
    assert spelt(trace) == SPELT and trace.sites.causal
    assert [(site.name, site.layer) for site in trace.sites.top()] == [(top, 1)]
    assert_states_are_of_their_tokens(trace, model.states)


def test_own_cells_in_both_directions():
    def read(self, ids):
        vectors = self.embedding(ids).unbind(1)
        for cell, steps in ((self.onward, vectors), (self.backward, vectors[::-1])):
            state = torch.zeros(len(ids), 4)
            for vector in steps:
                state = cell(vector, state)
        return state

    model = seeded(Reader, read)
    model.onward, model.backward = seeded(OwnCell), seeded(OwnCell)
    trace = record(model, ids := IDS.clamp(min=1))
    assert [site.causal for site in trace.sites.values()] == [True, False]
    np.testing.assert_allclose(trace["backward"][::4], model(ids).detach(), atol=1e-6)


def test_a_loop_that_holds_its_state_over_padding():
    def read(self, ids):
        state = torch.zeros(len(ids), 4)
        for column in ids.T:
            state = self.rnn(self.embedding(column), state).where(column[:, None] > 0, state)
        return state

    model = seeded(Reader, read)
    model.rnn = seeded(nn.GRUCell, 4, 4)
    assert spelt(record(model, torch.tensor([[1, 0, 0, 0], [2, 0, 3, 0]]))) == ["a", "bc"]


@pytest.mark.filterwarnings("ignore:.*torch.jit", "ignore::torch.jit.TracerWarning")
def test_compiled_code_cannot_be_followed_and_is_refused():
    with pytest.raises(ProbeError, match="No submodule gave a state"):
        record(torch.jit.trace(seeded(Reader), IDS))


class Bare(nn.Module):
    def __init__(self):
        super().__init__()
        self.weights, self.shown = nn.Parameter(torch.randn(2, 4, 4)), nn.Identity()

    def forward(self, ids):
        states = [torch.zeros(len(ids), 4)]
        for vector in functional.one_hot(ids, 4).float().unbind(1):
            states.append(torch.tanh(vector @ self.weights[0] + states[-1] @ self.weights[1]))
        return self.shown(torch.stack(states[1:], dim=1))


def test_a_state_that_no_submodule_computes_must_be_named():
    model = seeded(Bare)
    with pytest.raises(ProbeError, match="sites="):
        record(model)
    trace = record(model, sites=["shown"], padding=0)
    assert spelt(trace) == SPELT
    assert_states_are_of_their_tokens(trace, model)


def test_separate_modules_are_layers_and_a_backward_one_is_not_causal():
    def read(self, ids):
        return self.backward(self.plainly(ids).flip(1))[0].flip(1)

    model = seeded(Reader, read)
    model.backward = seeded(nn.GRU, 4, 3, batch_first=True)
    trace = record(model)
    hidden = [(site.name, site.layer, site.causal) for site in trace.sites.where(role="hidden")]
    assert hidden == [
        ("encoder/rnn/layer0/hidden", 0, True),
        ("encoder/backward/layer0/hidden", 1, False),
    ]
    assert_states_are_of_their_tokens(trace, model)


class Transformer(nn.Module):
    def __init__(self, batch_first=True, causal=False):
        super().__init__()
        self.embedding, self.positions = nn.Embedding(4, 4), nn.Embedding(4, 4)
        layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=batch_first)
        self.encoder = nn.TransformerEncoder(layer, 2, enable_nested_tensor=batch_first)
        self.batch_first, self.causal = batch_first, causal

    def forward(self, ids):
        steps = ids.shape[1]
        vectors = self.embedding(ids) + self.positions(torch.arange(steps).expand_as(ids))
        mask = torch.ones(steps, steps, dtype=torch.bool).triu(1) if self.causal else None
        turned = vectors if self.batch_first else vectors.transpose(0, 1)
        states = self.encoder(turned, mask, src_key_padding_mask=ids == 0)
        return states if self.batch_first else states.transpose(0, 1)


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested")
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize(("batch_first", "causal"), [(True, False), (True, True), (False, False)])
def test_a_stock_transformer_on_any_of_its_paths(batch_first, causal, mode):
    model = seeded(Transformer, batch_first, causal).eval()
    with mode():
        expected = model(IDS)
        with probe.record(model, "own.h5", inputs=list(WORDS)):
            assert model(IDS).equal(expected)
    trace = opened()
    assert spelt(trace) == SPELT
    assert list(trace.sites) == ["encoder/encoder.layers.0", "encoder/encoder.layers.1"]
    assert trace.sites.causal == causal
    assert_states_are_of_their_tokens(trace, model)


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_gpt2_whole_and_with_its_cache(attention):
    transformers = pytest.importorskip("transformers")
    sizes = {"vocab_size": 4, "n_positions": 8, "n_embd": 4, "n_layer": 2, "n_head": 2}
    config = transformers.GPT2Config(**sizes, attn_implementation=attention)
    model = seeded(transformers.GPT2LMHeadModel, config).eval()
    with probe.record(model, "own.h5", inputs=list(WORDS), padding="_"):
        model(input_ids=IDS, attention_mask=IDS > 0)
        cache = model(IDS[1:2, :2]).past_key_values
        for step in (2, 3):
            model(IDS[1:2, step : step + 1], cache)
    trace = opened()
    assert spelt(trace) == [*SPELT, "cabb"] and trace.sites.causal
    assert list(trace.sites) == ["encoder/transformer.h.0", "encoder/transformer.h.1"]
    assert_states_are_of_their_tokens(
        trace, lambda ids: model(ids, output_hidden_states=True).hidden_states[1], "transformer.h.0"
    )


class Mixer(nn.Module):
    def forward(self, vectors):
        return vectors + torch.einsum("bsd,btd->bsd", vectors, vectors).tanh()


def test_steps_that_are_mixed_in_an_unknown_way_need_batch_first():
    model, ids = nn.Sequential(seeded(nn.Embedding, 4, 4), Mixer()), IDS.clamp(min=1)
    with pytest.raises(ProbeError, match="batch_first=True"):
        record(model, ids)
    trace = record(model, ids, batch_first=True)
    assert spelt(trace) == ["abaa", "cabb", "baaa", "ccaa"] and not trace.sites.causal
    assert_states_are_of_their_tokens(trace, model)


@pytest.mark.parametrize(("padding", "causal"), [((2, 0), True), ((1, 1), False)])
def test_a_convolution_before_the_lstm(padding, causal):
    def read(self, ids):
        return self.rnn(self.conv(functional.pad(self.embedding(ids).mT, padding)).mT)[0]

    model = seeded(Reader, read)
    model.conv = seeded(nn.Conv1d, 4, 4, 3)
    trace = record(model)
    assert list(trace.sites)[:2] == ["encoder/conv", "encoder/layer0/hidden"]
    assert trace.sites.causal == causal and (spelt(trace) == SPELT) == causal
    assert_states_are_of_their_tokens(trace, model)


class Translator(nn.Module):
    def __init__(self, shares):
        super().__init__()
        self.source, self.encoder = nn.Embedding(4, 4), nn.GRU(4, 4, batch_first=True)
        self.target = self.source if shares else copy.deepcopy(self.source)
        self.decoder = nn.GRUCell(8, 4)

    def forward(self, ids, written):
        memory, (state,) = self.encoder(self.source(ids))
        states = []
        for column in written.T:
            weights = (memory @ state[..., None]).softmax(dim=1)
            context = (weights * memory).sum(dim=1)
            states.append(
                state := self.decoder(torch.cat([self.target(column), context], 1), state)
            )
        return torch.stack(states, dim=1)


class StockTranslator(nn.Module):
    def __init__(self, shares):
        super().__init__()
        self.source = nn.Embedding(4, 4)
        self.target = self.source if shares else copy.deepcopy(self.source)
        self.both = nn.Transformer(4, 2, 1, 1, 8, dropout=0, batch_first=True)
        self.both.decoder.norm = None

    def forward(self, ids, written):
        mask = nn.Transformer.generate_square_subsequent_mask(written.shape[1])
        return self.both(tgt=self.target(written), src=self.source(ids), tgt_mask=mask)


@pytest.mark.parametrize("shares", [True, False])
@pytest.mark.parametrize("kind", [Translator, StockTranslator])
def test_an_encoder_decoder_has_two_sides(kind, shares):
    model, written = (
        seeded(kind, shares),
        torch.tensor([[0, 1, 2], [0, 3, 3], [0, 2, 1], [0, 1, 1]]),
    )
    trace = record(model, IDS, written, outputs=["^", "x", "y", "z"])
    assert spelt(trace) == ["ab__", "cabb", "b___", "cca_"]
    assert spelt(trace, "decoder") == ["^xy", "^zz", "^yx", "^xx"]
    (top,) = trace.sites.top("decoder")
    expected = model(IDS, written).detach().flatten(0, 1)
    np.testing.assert_allclose(trace[top.name], expected, atol=1e-5)
