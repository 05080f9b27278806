"""One suite of checks over every kind of model, and broken models that each check must catch."""

import modules
import own_code
import pytest
import torch
from torch import nn

import probe
from probe.models.checks import CHECKS, check_model, varied
from probe.models.recurrent.classifier import Classifier
from probe.models.recurrent.encoder_decoder import EncoderDecoder

LABELS, SEQUENCES = own_code.HasLetter(), own_code.Backwards()
TRAINED = {
    "srn": {"cell": "srn"},
    "relu": {"cell": "srn", "nonlinearity": "relu"},
    "gru": {"cell": "gru"},
    "lstm": {},
    "two-layer lstm": {"layers": 2},
    "bidirectional": {"layers": 2, "bidirectional": True},
    "own cell": {"cell": own_code.GATED, "layers": 2},
    "own family": {"cell": own_code.Transformer, "layers": 2},
    **{
        f"attention: {kind}": {"task": SEQUENCES, "attention": kind}
        for kind in ("none", "multiplicative", "additive", "dot")
    },
    "bidirectional writer": {"task": SEQUENCES, "cell": "gru", "bidirectional": True, "layers": 2},
    "own cell's writer": {"task": SEQUENCES, "cell": own_code.GATED, "attention": "dot"},
    **{
        f"{cell} {kind}": {"cell": cell, **shape, **settings}
        for cell, shape in {"transformer": {"heads": 3}, "stack": {"stack_depth": 4}}.items()
        for kind, settings in {
            "classifier": {"layers": 2},
            "language model": {"objective": "next-token"},
            "writer": {"task": SEQUENCES, "layers": 2},
        }.items()
    },
    **{
        f"transformer with {kind} positions": {"cell": "transformer", "heads": 2, **settings}
        for kind, settings in {
            "learned": {"positions": "learned", "causal": False},
            "sinusoidal": {"positions": "sinusoidal", "task": SEQUENCES},
            "no": {"positions": "none", "task": SEQUENCES, "causal": True},
        }.items()
    },
    "stack with an srn": {"cell": "stack", "controller": "srn"},
    "stack with an lstm": {
        "cell": "stack",
        "controller": "lstm",
        "task": SEQUENCES,
        "attention": "dot",
    },
    "language model": {"objective": "next-token", "layers": 2},
    "own cell's language model": {"objective": "next-token", "cell": own_code.GATED},
    "own family's writer": {"task": SEQUENCES, "cell": own_code.Writer},
}
WRAPPED = [*modules.CLASSIFIERS, modules.Tagger, modules.LanguageModel, modules.Translator]
UNREACHED = {
    # It is read at the last word, where the reverse direction has only just left a state of zeros.
    modules.BothWays: [f"encoder/core/layer0_reverse/{part}" for part in ("cell", "forget_gate")]
}


def trained(task=LABELS, **settings):
    return probe.train(task, hidden=6, epochs=1, save=False, **settings)


@pytest.mark.parametrize("kind", TRAINED)
def test_a_trained_network_passes_and_every_site_reaches_its_answer(kind):
    run = trained(**TRAINED[kind])
    assert run.sites and probe.check(run) == []


@pytest.mark.parametrize("kind", WRAPPED)
def test_a_wrapped_module_passes(kind, monkeypatch):
    monkeypatch.setattr("probe.models.checks.MOST_LENGTHS", 3)  # each takes a pass of its own
    run = modules.wrapped(modules.made(kind))
    assert run.sites and probe.check(run) == UNREACHED.get(kind, [])


def test_a_cell_a_family_and_a_stored_run_are_taken_in_every_form():
    stored = probe.train(hidden=4, epochs=1, recipe="fast")
    for subject in (own_code.GATED, own_code.Transformer, f"{own_code.__file__}:GATED"):
        assert probe.check(subject, hidden=4) == []
    assert probe.check(stored.name) == probe.check(stored.path) == []
    with pytest.raises(probe.ProbeError, match="has its task and settings already"):
        probe.check(stored, hidden=4)


class ReadsItsEndToken(own_code.Transformer):
    """Its top block's values at the words go nowhere, and nor do those of `aside`."""

    def __init__(self, inputs, outputs):
        super().__init__(inputs + 1, outputs, layers=2)
        self.aside = nn.Linear(8, 5)

    def forward(self, ids):
        ids = nn.functional.pad(ids, (0, 1), value=self.words.num_embeddings - 1)
        states = self.words(ids)
        self.aside(states)
        for block in self.blocks:
            states = block(states)
        return self.head(states[:, -1])


def test_sites_that_rightly_cannot_reach_the_answer_are_listed_and_no_fault():
    assert probe.check(ReadsItsEndToken) == ["encoder/aside", "encoder/blocks.1"]


def drops_the_gate(from_input, from_hidden, previous, gate):
    forget, candidate = (from_input + from_hidden).chunk(2, dim=-1)
    forget = forget.sigmoid()
    gate("forget_gate", forget)
    return {"hidden": previous["hidden"].lerp(candidate.tanh(), forget)}


def hides_the_gate(from_input, from_hidden, previous, gate):
    return own_code.gated_step(from_input, from_hidden, previous, lambda name, value: value)


def centres_the_batch(from_input, from_hidden, previous, gate):
    return own_code.gated_step(from_input - from_input.mean(dim=0), from_hidden, previous, gate)


def is_noisy(from_input, from_hidden, previous, gate):
    noise = torch.randn_like(from_input)
    return own_code.gated_step(from_input + noise, from_hidden, previous, gate)


def has_a_narrow_gate(from_input, from_hidden, previous, gate):
    def narrowed(name, value):
        return gate(name, value[:, :1])

    return own_code.gated_step(from_input, from_hidden, previous, narrowed)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (
            drops_the_gate,
            "an edit has its effect.*layer0/forget_gate, but an edit to it is ignored",
        ),
        (hides_the_gate, "tracing changes no answer.*forget_gate, but never shows it"),
        (has_a_narrow_gate, "tracing changes no answer.*should have 6 units, but has 1"),
        (centres_the_batch, "the rest of a batch change nothing"),
        (is_noisy, "one input has one answer"),
        (lambda *arguments: {}, "next state as a dict"),
    ],
)
def test_a_broken_cell_is_caught(step, message):
    with pytest.raises(probe.ProbeError, match=message):
        probe.check(probe.Cell(step, blocks=2, gates=("forget_gate",)), hidden=6)


class Stashing(nn.Linear):
    def forward(self, values):
        self.last = super().forward(values)
        return self.last


class GoesRoundItsSubmodule(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.words, self.layer = nn.Embedding(inputs, 4), Stashing(4, 6)
        self.head = nn.Linear(6, outputs)

    def forward(self, ids):
        self.layer(self.words(ids))
        return self.head(self.layer.last.mean(dim=1))


def test_a_module_that_does_not_use_what_its_submodule_returns_is_caught():
    with pytest.raises(probe.ProbeError, match="depend on encoder/layer, but an edit to it is"):
        probe.check(GoesRoundItsSubmodule)


class ReadsPadding(Classifier):
    def encode(self, batch, tap):
        return super().encode(
            batch._replace(lengths=batch.lengths.max().expand_as(batch.lengths)), tap
        )


class FeelsTheTap(Classifier):
    def forward(self, batch, forced=None, tap=None):
        return super().forward(batch, forced, tap) + 0.01 * (tap is not None)


class FeelsAnEdit(Classifier):
    def forward(self, batch, forced=None, tap=None):
        return super().forward(batch, forced, tap) + 0.01 * bool(tap and tap.has_edits)


class EditsEveryRow(Classifier):
    def forward(self, batch, forced=None, tap=None):
        return super().forward(batch, forced, tap and tap.for_rows([0] * len(batch.inputs)))


class StartsElsewhere(Classifier):
    def stepping(self):
        stepping = super().stepping()
        start = stepping.start
        stepping.start = lambda count=1: start(count) + 1
        return stepping


class WritesBlind(EncoderDecoder):
    def respond(self, inputs, tap=None):
        return super().respond([("a",)] * len(inputs), tap)


@pytest.mark.parametrize(
    ("kind", "check", "cause"),
    [
        (ReadsPadding, "padding and the rest of a batch change nothing", "alone and in a batch"),
        (FeelsTheTap, "tracing changes no answer", "differ while"),
        (FeelsAnEdit, "an edit has its effect", "Putting back"),
        (EditsEveryRow, "an edit has its effect", "the logits of another"),
        (StartsElsewhere, "stepping equals the forward pass", "different logits"),
        (WritesBlind, "stepping equals the forward pass", "different logits"),
    ],
)
def test_a_broken_network_is_caught(kind, check, cause):
    run = trained(SEQUENCES if kind is WritesBlind else LABELS)
    run.network.__class__ = kind
    # A small integer among the weights is not half precision, and excuses no difference.
    run.network.flag = nn.Parameter(torch.ones(1, dtype=torch.int8), requires_grad=False)
    with pytest.raises(probe.ProbeError, match=f"the check that {check}. .*{cause}"):
        check_model(run.network, varied(run.splits["train"]), {check: CHECKS[check]})
