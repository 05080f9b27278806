"""The Transformer against PyTorch's own, and what it refuses."""

import json
import shlex

import h5py
import numpy as np
import pytest
import torch
from torch import nn

import probe
from probe import ProbeError
from probe.models.architecture import Architecture, Vocabulary
from probe.models.build import build_model
from probe.models.tap import Tap
from probe.models.transformer.positions import PositionEncoding
from probe.tasks.base import Example

POSITIONS = ["learned", "sinusoidal", "rotary", "none"]
TOMITA = probe.Automaton("tomita-4", examples=100, max_length=6)
TINY = {"cell": "transformer", "hidden": 8, "heads": 2, "epochs": 1}
INPUTS = [tuple("abcab"), tuple("ccb")]


def transformer(writes=False, **shape):
    shape = {"layers": 2, "heads": 2, "causal": False, "positions": "none"} | shape
    vocabulary = Vocabulary("abc", "xy", 30 if writes else None)
    model = build_model(Architecture("transformer", 8, **shape), vocabulary, 0, None)
    for weight in model.requires_grad_(False).parameters():  # so that no bias is 0, nor gain 1
        weight += 0.3 * torch.randn(weight.shape, generator=torch.Generator().manual_seed(1))
    return model


def traced(model, examples):
    tap = Tap(range(len(examples)), keep=lambda name: True)
    return model.logits(examples, tap), tap.kept


def as_pytorchs(layer):
    kind = nn.TransformerDecoderLayer if layer.cross else nn.TransformerEncoderLayer
    stock = kind(8, 2, 32, dropout=0, batch_first=True, norm_first=True)
    names = {"own": "self_attn", "cross": "multihead_attn", "own_norm": "norm1"}
    names |= {"cross_norm": "norm2", "feed_forward_norm": "norm3" if layer.cross else "norm2"}
    names |= {"widening": "linear1", "narrowing": "linear2"}
    parts = ((*name.split(".", 1), weight) for name, weight in layer.state_dict().items())
    stock.load_state_dict({f"{names[owner]}.{rest}": weight for owner, rest, weight in parts})
    return stock


def assert_same_weights(kept, site, stock_weights, row, first=0):
    for head, weights in enumerate(stock_weights[0, :, first:, first:]):
        ours = kept(site.format(head))[row, : weights.shape[0], : weights.shape[1]]
        torch.testing.assert_close(ours, weights, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("causal", [True, False])
def test_a_classifiers_attention_and_logits_equal_pytorchs(causal):
    model, examples = transformer(causal=causal), [Example(tokens) for tokens in INPUTS]
    logits, kept = traced(model, examples)
    for row, example in enumerate(examples):
        words = model.embedding(model.batch([example]).inputs)
        stream = torch.cat([model.encoder.start[None, None], words], dim=1)
        hidden = torch.ones(stream.shape[1], stream.shape[1], dtype=torch.bool).triu(1)
        hidden[1:] &= causal
        for number, stock in enumerate(map(as_pytorchs, model.encoder.layers)):
            normed = [stock.norm1(stream)] * 3
            _, weights = stock.self_attn(*normed, attn_mask=hidden, average_attn_weights=False)
            assert_same_weights(kept, f"encoder/layer{number}/head{{}}/attention", weights, row, 1)
            stream = stock(stream, hidden)
        expected = model.readout(model.encoder.norm(stream))[0, -1]
        torch.testing.assert_close(logits[row, 0], expected, atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(model.logits(examples)[row, 0], expected, atol=1e-4, rtol=1e-4)


def test_an_encoder_decoders_attention_and_logits_equal_pytorchs():
    model = transformer(writes=True)
    examples = [Example(INPUTS[0], ("y",)), Example(INPUTS[1], tuple("xyx"))]
    logits, kept = traced(model, examples)
    for row, example in enumerate(examples):
        batch = model.batch([example])
        source = model.embedding(batch.inputs)
        for stock in map(as_pytorchs, model.encoder.layers):
            source = stock(source)
        source = model.encoder.norm(source)
        stream = model.output_embedding(batch.targets.roll(1))  # the end is also the start
        later = torch.ones(stream.shape[1], stream.shape[1], dtype=torch.bool).triu(1)
        for number, stock in enumerate(map(as_pytorchs, model.decoder.layers)):
            site, normed = f"decoder/layer{number}/head{{}}/", [stock.norm1(stream)] * 3
            own, weights = stock.self_attn(*normed, attn_mask=later, average_attn_weights=False)
            assert_same_weights(kept, site + "self_attention", weights, row)
            asking = stock.norm2(stream + own)
            _, weights = stock.multihead_attn(asking, source, source, average_attn_weights=False)
            assert_same_weights(kept, site + "attention", weights, row)
            stream = stock(stream, source, later)
        expected = model.readout(model.decoder.norm(stream))[0]
        torch.testing.assert_close(logits[row, : len(expected)], expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("positions", POSITIONS)
@pytest.mark.parametrize("causal", [True, False])
def test_only_a_causal_ones_states_do_not_change_with_later_tokens(positions, causal):
    model = transformer(causal=causal, positions=positions)
    _, kept = traced(model, [Example(tuple("abcab")), Example(tuple("abccc"))])
    same = [kept(name)[0, :3].allclose(kept(name)[1, :3], atol=1e-6) for name in model.sites]
    assert same[0] and set(same[1:]) == {causal} and model.sites.causal == causal


@pytest.mark.parametrize("positions", POSITIONS)
def test_order_matters_unless_there_are_no_positions(positions):
    model = transformer(positions=positions)
    first, second = model.logits([Example(tuple("abcc")), Example(tuple("cbac"))])
    assert first.allclose(second, atol=1e-5) == (positions == "none")


def test_rotary_products_depend_on_distance_alone_and_sinusoids_are_the_usual():
    query, key = torch.randn(2, 1, 1, 1, 8, generator=torch.Generator().manual_seed(0))
    turn = PositionEncoding("rotary", 0, 8).turned
    near, moved, far = (
        (turn(query, q) * turn(key, k)).sum().item() for q, k in [(3, 1), (42, 40), (9, 1)]
    )
    assert near == pytest.approx(moved, abs=1e-4) and abs(near - far) > 0.01
    waves = PositionEncoding("sinusoidal", 0, 4).added(torch.zeros(1, 1, 4), first=3)
    assert waves[0, 0].tolist() == pytest.approx([np.sin(3), np.cos(3), np.sin(0.03), np.cos(0.03)])


def test_a_run_stores_its_sites_and_its_command_trains_it_again(cli):
    run = probe.train(TOMITA, **TINY | {"hidden": 256}, layers=1, positions="learned", out="run")
    assert json.loads((run.path / "run.json").read_text())["format_version"] == 2
    with h5py.File(run.states_path) as states:
        for part in ("residual", "feed_forward", "head0/attention", "head1/attention"):
            assert len(states[f"encoder/layer0/{part}"]) == len(states["encoder/tokens"])
    cli(*shlex.split(run.manifest.command)[1:], "--out", "again")
    assert probe.load("again").weights_sha256 == run.weights_sha256


@pytest.mark.parametrize("positions", ["learned", "rotary"])
def test_an_input_past_the_context_is_refused(positions):
    run = probe.train(TOMITA, **TINY, positions=positions, context=9, save=False)
    assert len(run.predict("1 " * 9)) == 1
    for ask in (run.predict, run.trace, run.logits):
        with pytest.raises(ProbeError, match=r"10 .*9"):
            ask("1 " * 10)
    with pytest.raises(ProbeError, match=r"example of 6 tokens.*--context.*than 5"):
        probe.train(TOMITA, **TINY, context=5, save=False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cell": "lstm", "heads": 2}, "--heads is for --cell transformer"),
        ({"cell": "stack", "causal": False}, "--causal is for --cell transformer"),
        ({"cell": "transformer", "stack_depth": 9}, "--stack-depth is for --cell stack"),
        ({"cell": "transformer", "heads": 5}, "64 units cannot be shared among 5"),
        ({"cell": "transformer", "hidden": 12}, "in pairs"),
        ({"cell": "transformer", "bidirectional": True}, "--no-causal"),
        ({"cell": "transformer", "embedding": 16}, "--hidden"),
        ({"cell": "transformer", "hidden": 8192}, "the limit is"),
        ({"cell": "stack", "bidirectional": True}, "one direction"),
        ({"cell": "transformer", "causal": False, "objective": "next-token"}, "look ahead"),
        ({"bidirectional": True, "objective": "next-token"}, "look ahead"),
        ({"watch": "accuracy", "objective": "next-token"}, "no accuracy"),
    ],
)
def test_settings_that_cannot_apply_are_refused(settings, message):
    with pytest.raises(ProbeError, match=message):
        probe.train(TOMITA, **settings)


def test_integrated_gradients_converge_though_embeddings_are_normalised():
    run = probe.train(TOMITA, **TINY | {"epochs": 5}, save=False)
    assert probe.analyze("attribution", run, text="1 0 0 0 1").runs[0]["convergence_error"] < 0.1
