"""A user's encoder-decoder."""

import modules
import numpy as np
import pytest
import torch
from helpers import analysed
from modules import LETTERS, Translator, made, wrapped
from torch import nn
from torch.nn import functional

import probe
from probe import Edit, ProbeError
from probe.results.rounding import percent

START, END = 0, 1
WRITTEN = Translator.wrapping["classes"]


class Mirror(Translator):
    """Reverses its input exactly: its attention is set by position, and it copies what it sees."""

    wrapping = Translator.wrapping | {"sites": {"weights": "attention", "carried": "hidden"}}

    def __init__(self):
        nn.Module.__init__(self)
        self.source = nn.Embedding.from_pretrained(5 * torch.eye(4))
        self.carried, self.weights = nn.Linear(4, 4, bias=False), nn.Softmax(dim=-1)
        nn.init.eye_(self.carried.weight)

    def read(self, ids):
        return self.carried(self.source(ids)).tanh(), torch.arange(ids.shape[1]).flip(0)

    def forward(self, ids, written):
        (memory, turns), steps = self.read(ids), torch.arange(written.shape[1])[:, None]
        scores = 20.0 * (steps == turns).expand(len(ids), -1, -1)
        scores = scores + memory.mean(dim=-1)[:, None] / 10  # it heeds the states a little
        letters = 5 * self.weights(scores) @ memory
        marks = torch.where(steps < ids.shape[1], -9.0, torch.tensor([-9.0, 9.0]))
        return torch.cat([marks.expand(len(ids), -1, -1), letters], dim=-1)


class ReadingBackwards(Mirror):
    def read(self, ids):
        return super().read(ids.flip(1))[0], torch.arange(ids.shape[1])


class TurningBack(Mirror):
    def read(self, ids):
        memory, turns = super().read(ids.flip(1))
        return memory.flip(1), turns


@torch.no_grad()
def greedy(model, ids):
    written = torch.full((len(ids), 1), START)
    for _ in range(6):
        written = torch.cat([written, model(ids, written)[:, -1:].argmax(dim=-1)], dim=1)
    return written


def test_it_writes_what_its_own_greedy_decoding_does():
    module = made(Translator)
    optimiser = torch.optim.Adam(module.parameters(), 0.02)
    for step in range(40):
        ids = torch.randint(4, (16, 1 + step % 4))
        target = functional.pad(ids.flip(1) + 2, (0, 1), value=END)
        optimiser.zero_grad()
        logits = module(ids, functional.pad(target[:, :-1], (1, 0), value=START))
        functional.cross_entropy(logits.transpose(1, 2), target).backward()
        optimiser.step()
    inputs, expected = [text for text, _ in modules.REVERSALS[::7]], []
    for text in inputs:
        ids = greedy(module, torch.tensor([list(map(LETTERS.index, text.split()))]))[0].tolist()
        expected.append(" ".join(WRITTEN[id_] for id_ in ids[1 : ids.index(END)]))
    assert len(set(expected)) > 5
    assert wrapped(module).predict(inputs) == expected
    assert wrapped(module, generate=greedy).predict(inputs) == expected


@pytest.mark.parametrize("kind", [Mirror, ReadingBackwards, TurningBack])
def test_attention_is_on_the_word_that_is_copied_and_can_be_moved(kind):
    run = wrapped(kind())
    assert run.accuracy["test"] == 1
    np.testing.assert_allclose(run.trace("a b c")["attention"][:3], np.eye(3)[::-1], atol=1e-6)
    first_word = Edit("weights", lambda weights, at: torch.eye(3)[0], positions=0)
    assert run.predict("a b c", [first_word]) == ["A B A"]


def test_it_gets_heat_maps_attribution_and_diagnostics():
    run = wrapped(Mirror())
    attention = probe.analyze("attention", run)
    assert attention.runs[0]["peak_weight"] > 0.7 and attention.figures
    sentence = analysed("attribution", run)[1]
    assert "Attention does so for 100%" in sentence
    variables = {"last": lambda read: read[-1], "before": lambda read: read[-2:-1] or None}
    found = analysed("diagnostic", run, variable=variables)[0]["variables"]
    assert found["last"]["accuracy"] == 1 and found["before"]["accuracy"] < 0.5


def test_until_its_attention_is_named_it_is_told_how_to():
    with pytest.raises(ProbeError, match=r'sites=\{NAME: "attention"\}'):
        probe.analyze("attention", wrapped(made(Translator), sites=()))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bos": None}, "needs `bos=` and `eos=`"),
        ({"output": "label"}, 'output="sequence"'),
        ({"sites": {"head": "attention"}}, "does not return a decoder's attention"),
        ({"forward": lambda model, ids, written: model(ids, written.flip(1))}, "causal mask"),
        ({"generate": lambda model, ids: 3}, "generate failed"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(ProbeError, match=message):
        wrapped(made(Translator), **changes)


class Even(Mirror):
    """Adds two tokens to its input, and attends to all alike."""

    def forward(self, ids, written):
        memory = self.read(functional.pad(ids, (0, 2)))[0]
        scores = (memory.mean(dim=-1)[:, None] / 100).expand(-1, written.shape[1], -1)
        return functional.pad(self.weights(scores) @ memory, (2, 0))


def test_uniform_attention_is_spread_over_the_models_own_tokens_too():
    found, sentence = analysed("attention", wrapped(Even()))
    assert sentence.count(percent(found["peak_weight"])) == 2


def test_a_long_target_is_not_cut_off_and_then_scored_as_wrong():
    words = LETTERS * 10
    scored = probe.evaluate(wrapped(Mirror()), [(" ".join(words), " ".join(words[::-1]).upper())])
    assert scored["correct"].tolist() == [True]


def test_a_decoder_that_never_ends_is_stopped_at_its_last_position():
    def with_nine_positions(model, ids, written):
        torch.zeros(9)[written.shape[1] - 1]
        return model(ids, written) + torch.tensor([-99.0, -99, 0, 0, 0, 0])

    assert len(wrapped(Mirror(), forward=with_nine_positions).predict("a b")[0].split()) == 9
