import numpy as np
import pytest
import torch
from torch import nn

from probe.models.architecture import Architecture, Vocabulary
from probe.models.build import build_network
from probe.recording.capture import capture
from probe.recording.trace import Trace, select
from probe.tasks.base import Example

STOCK = {"lstm": nn.LSTM, "gru": nn.GRU, "srn": nn.RNN}
EXAMPLES = [Example(tuple(text)) for text in ("abcab", "c", "bba")]


def network_of(longest_output=None, **shape):
    return build_network(
        Architecture(hidden=6, **shape), Vocabulary("abc", "xyz", longest_output), 0
    )


@pytest.mark.parametrize("shape", [{}, {"layers": 2}, {"layers": 2, "bidirectional": True}])
@pytest.mark.parametrize("cell", [*STOCK, "relu"])
@torch.no_grad()
def test_recorded_states_equal_stock_pytorchs_padded_or_not(cell, shape):
    cell, extra = ("srn", {"nonlinearity": "relu"}) if cell == "relu" else (cell, {})
    network, layers = network_of(cell=cell, **shape, **extra), shape.get("layers", 1)
    stock = STOCK[cell](6, 6, layers, bidirectional="bidirectional" in shape, **extra)
    stock.load_state_dict(network.encoder.state_dict())
    suffixes, padded = network.encoder.suffixes, capture(network, EXAMPLES)
    for index, example in enumerate(EXAMPLES):
        outputs, final = stock(network.embedding(network.batch([example]).inputs[0]))
        for trace in (Trace(select(padded, [index])), capture(network, [example])):
            top = np.hstack([trace[f"layer{layers - 1}{suffix}/hidden"] for suffix in suffixes])
            np.testing.assert_allclose(top, outputs, atol=1e-6)
            for part, expected in zip(
                ("hidden", "cell"), final if cell == "lstm" else [final], strict=False
            ):
                ends = [
                    trace[f"layer{n}{s}/{part}"][0 if s else -1]
                    for n in range(layers)
                    for s in suffixes
                ]
                np.testing.assert_allclose(ends, expected, atol=1e-6)


def test_recorded_gates_rebuild_the_states():
    lstm, gru = (capture(network_of(cell=cell), EXAMPLES[:1]) for cell in ("lstm", "gru"))
    kept, written = (
        lstm["forget_gate"][1:] * lstm["cell"][:-1],
        lstm["input_gate"] * lstm["candidate"],
    )
    np.testing.assert_allclose(lstm["cell"][1:], kept + written[1:], atol=1e-6)
    np.testing.assert_allclose(
        lstm["hidden"], lstm["output_gate"] * np.tanh(lstm["cell"]), atol=1e-6
    )
    update = gru["update_gate"][1:]
    mixed = update * gru["hidden"][:-1] + (1 - update) * gru["candidate"][1:]
    np.testing.assert_allclose(gru["hidden"][1:], mixed, atol=1e-6)


@pytest.mark.parametrize("attention", ["none", "multiplicative", "additive", "dot"])
@pytest.mark.parametrize(
    "shape", [{"cell": "srn"}, {"cell": "gru"}, {"layers": 2, "bidirectional": True}]
)
def test_padding_changes_nothing_and_gets_no_attention(shape, attention):
    network = network_of(7, attention=attention, **shape)
    together = capture(network, EXAMPLES)
    for index, example in enumerate(EXAMPLES):
        alone, padded, width = (
            capture(network, [example]),
            Trace(select(together, [index])),
            len(example.input) + 1,
        )
        assert padded["prediction"] == alone["prediction"]
        np.testing.assert_allclose(
            padded["decoder/layer0/hidden"], alone["decoder/layer0/hidden"], atol=1e-5
        )
        if attention != "none":
            np.testing.assert_allclose(padded["attention"].sum(axis=1), 1, atol=1e-6)
            assert not padded["attention"][:, width:].any()


def test_building_a_network_leaves_the_callers_random_stream_alone():
    before = torch.get_rng_state()
    network_of()
    assert torch.get_rng_state().equal(before)


@pytest.mark.parametrize("cell", STOCK)
@torch.no_grad()
def test_wide_states_that_share_work_step_as_they_do_alone(cell):
    shape = Architecture(cell=cell, hidden=64, layers=2)
    stepping = build_network(shape, Vocabulary("abc", "xyz"), 0).stepping()
    draws = torch.Generator().manual_seed(0)
    distinct = torch.randn(300, stepping.start().shape[1], generator=draws)
    distinct[1, :-1] = distinct[0, :-1]  # nearly equal is not equal
    states = distinct.repeat_interleave(4, dim=0)
    ids = torch.randint(3, (len(states),), generator=draws)
    alone = [
        stepping.step(state, token)
        for state, token in zip(states.split(1), ids.split(1), strict=True)
    ]
    torch.testing.assert_close(stepping.step(states, ids), torch.cat(alone))
