"""Any module goes in by its own forward, and what is said of it is true of it."""

import copy

import modules
import numpy as np
import pytest
import torch
from helpers import analysed
from modules import CLASSES, CLASSIFIERS, Stock, made, own_logits, wrapped
from torch import nn
from torch.nn import functional
from torch.nn.utils import parametrizations, prune

import probe
from probe import Edit, ProbeError

SHORT_SEARCH = {"max_length": 24, "walks": 20, "max_states": 12}


def strings(count, longest=30):
    rng = np.random.default_rng(0)
    return [list(map(str, rng.integers(2, size=rng.integers(1, longest)))) for _ in range(count)]


def assert_same_function(module, run):
    inputs = strings(60)
    theirs = torch.stack([own_logits(module, words) for words in inputs]).log_softmax(dim=1)
    ours = torch.from_numpy(run.logits(inputs)).log_softmax(dim=1)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)
    assert run.predict(inputs) == [CLASSES[index] for index in theirs.argmax(dim=1)]


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_run_gives_the_modules_own_logits(kind):
    module = made(kind)
    assert_same_function(module, wrapped(module))


def test_the_module_is_left_as_it_was_found():
    module = made(modules.Dropped)
    module.head.eval()
    before, stream = copy.deepcopy(module), torch.get_rng_state()
    wrapped(module).trace("0 1")
    assert torch.get_rng_state().equal(stream)
    for now, then in zip(module.modules(), before.modules(), strict=True):
        assert now.training == then.training and not now._forward_hooks
    torch.testing.assert_close(module.state_dict(), before.state_dict(), atol=0, rtol=0)


def test_training_the_module_further_does_not_change_the_run():
    module = made(modules.Pooled)
    run = wrapped(module)
    before = run.logits("0 1")
    nn.init.zeros_(module.head.weight)
    assert (run.logits("0 1") == before).all()


class RareDifference(Stock):
    """Stock weights, and the stock function on all but long inputs."""

    def forward(self, ids):
        return super().forward(ids[:, -1024:])


@pytest.mark.parametrize(
    ("kind", "needs_code"), [(Stock, False), (modules.FromMemory, True), (RareDifference, True)]
)
def test_a_module_is_rebuilt_only_if_that_is_the_same_function(kind, needs_code):
    run = wrapped(made(kind))
    assert bool(run.manifest.code) == needs_code
    assert ("encoder/layer0/hidden" in run.sites) != needs_code


def pruned(module):
    prune.l1_unstructured(module.core, "weight_hh_l0", 0.5)


def normalised(module):
    parametrizations.weight_norm(module.core, "weight_hh_l0")


@pytest.mark.parametrize("alter", [pruned, normalised])
def test_computed_weights_are_the_ones_that_are_used(alter):
    module = made(Stock)
    alter(module)
    run = wrapped(module)
    assert_same_function(module, run)
    states = module.states(torch.tensor([[0, 1, 1]]))[0].detach()
    np.testing.assert_allclose(run.trace("0 1 1")["hidden"], states, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "fed", "steps"),
    [
        (modules.Pooled, [0, 1, 1, 0, 0], [0, 1, 2, 3, 4]),
        (modules.Marked, [2, 0, 1, 1, 0, 0, 3], [1, 2, 3, 4, 5]),
        (modules.Backwards, [0, 0, 1, 1, 0], [4, 3, 2, 1, 0]),
        (modules.Tagger, [2, 0, 1, 1, 0, 0], [1, 2, 3, 4, 5]),
    ],
)
def test_each_state_stands_at_the_token_that_was_read(kind, fed, steps):
    module = made(kind)
    run = wrapped(module)
    trace = run.trace(["1", "0 1 1 0 0"])
    states = module.states(torch.tensor([fed]))[0, steps].detach()
    np.testing.assert_allclose(trace["hidden"][trace.rows()[1]], states, atol=1e-6)
    assert run.sites["encoder/core/layer0/hidden"].causal == (kind is not modules.Backwards)


@pytest.mark.parametrize("kind", [modules.Marked, modules.Backwards, modules.TimeFirst])
def test_an_edit_to_an_embedding_is_the_same_as_another_word(kind):
    module = made(kind)
    run, one = wrapped(module), module.table.weight[1].detach()
    edited = run.logits(["0 0 0 0", "0 0"], [Edit("table", lambda values, at: one, [1, 0])])
    np.testing.assert_allclose(edited, run.logits(["0 1 0 0", "1 0"]), atol=1e-6)


def test_sites_are_named_after_the_submodules_and_counted_in_the_order_they_run():
    def hidden(kind):
        sites = wrapped(made(kind)).sites.values()
        return {site.name: site.layer for site in sites if site.role in ("hidden", "activation")}

    assert hidden(modules.Dropped) == {f"encoder/core/layer{n}/hidden": n for n in (0, 1)}
    assert hidden(modules.Attending) == {f"encoder/stack.layers.{n}": n for n in (0, 1)}


def test_a_further_submodule_becomes_a_site_when_it_is_named():
    run = wrapped(made(modules.Attending), sites={"stack.layers.0.linear1": "activation"})
    assert run.trace("0 1 1")["stack.layers.0.linear1"].shape == (3, 16)
    with pytest.raises(ProbeError, match="'head' cannot be a site"):
        wrapped(made(modules.Attending), sites=["head"])
    with pytest.raises(ProbeError, match="submodule 'stak'"):
        wrapped(made(modules.Attending), sites=["stak"])


class Counter(nn.Module):
    """Tomita 4 with no weights and no submodules, which goes wrong after `patience` tokens."""

    wrapping = Stock.wrapping
    longest_seen = 0

    def __init__(self, patience=1000):
        super().__init__()
        self.patience = patience

    def forward(self, ids):
        type(self).longest_seen = max(type(self).longest_seen, ids.shape[1])
        zeros = functional.pad((ids[:, : self.patience] == 0).float(), (2, 0))
        rejected = zeros.unfold(1, 3, 1).prod(dim=2).amax(dim=1)
        return 5 * torch.stack([rejected, 1 - rejected], dim=1)


def test_answers_alone_give_the_machine_and_the_strategy():
    run = wrapped(Counter())
    found, _ = analysed("fsa", run, **SHORT_SEARCH)
    assert (found["verdict"], found["states"], found["matches_task"]) == ("holds", 4, True)
    assert "true answer to 100%" in analysed("failure", run)[1]
    with pytest.raises(ProbeError, match=r'sites=\{NAME: "hidden"\}'):
        probe.analyze("diagnostic", run)


def test_the_module_itself_confirms_a_witness():
    module = Counter(patience=17)
    witness = analysed("fsa", wrapped(module), **SHORT_SEARCH)[0]["witness"]
    said = CLASSES[own_logits(module, witness["input"].split()).argmax()]
    assert said == witness["network"] != witness["automaton"] and witness["length"] > 17


def test_nothing_goes_past_the_context():
    Counter.longest_seen = 0
    run = wrapped(Counter(patience=17), context=16)
    result = probe.report(run)
    assert "a search up to 16 moves" in " ".join(result.findings) and Counter.longest_seen == 16
    with pytest.raises(ProbeError, match="17"):
        run.predict([["1"] * 17])


def test_a_context_that_is_not_given_is_found():
    assert wrapped(made(modules.Attending)).network.context == 40


def test_a_variable_is_decoded_from_a_wrapped_modules_states():
    run = wrapped(made(modules.Convolution), probe.Automaton(file="tomita-4", max_length=12))
    variables = {"last": lambda read: read[-1], "early": lambda read: read[-6:-5] or None}
    summary, sentence = analysed("diagnostic", run, variable=variables)
    found = summary["variables"]
    assert "the output of window" in sentence and "of window" in analysed("geometry", run)[1]
    assert found["last"]["accuracy"] > 0.99
    assert found["early"]["accuracy"] < 0.7  # it sees three tokens


def raising(model, ids):
    raise KeyError("mask")


def with_its_own_name(model, ids, outer=made(modules.Pooled)):  # noqa: B008
    return outer(ids)


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (raising, "failed on ids of .*KeyError: 'mask'"),
        (lambda model, ids: model(ids).argmax(1), "returned torch.int64, and no logits"),
        (lambda model, ids: model(ids).T, "returned the shape"),
        (lambda model, ids: model(ids).repeat(1, 2), "has 4 classes, but the task has 2"),
        (lambda model, ids: model(ids) * torch.nan, "returned NaN"),
        (lambda model, ids: model(ids) - model(ids).mean(0), "mixes the rows"),
        (lambda model, ids: model(ids).flip(0), "mixes the rows"),
        (lambda model, ids: functional.dropout(model(ids)), "one input in two ways"),
        (with_its_own_name, "not those of the copy that it is given"),
    ],
)
def test_a_faulty_forward_is_refused_with_its_cause(forward, message):
    with pytest.raises(ProbeError, match=message):
        wrapped(made(Stock), forward=forward)


def test_a_time_first_module_is_told_what_to_give():
    with pytest.raises(ProbeError, match=r"model\(ids.T\)"):
        wrapped(made(modules.TimeFirst), forward=None)


def test_a_step_function_must_agree_with_forward():
    def forgetful(model, state, ids):
        return modules.one_step(model, None, ids)

    with pytest.raises(ProbeError, match="different logits after 2 tokens"):
        wrapped(made(modules.Looped), step=forgetful)


def test_a_stock_module_that_cannot_be_called_goes_in_unchecked(caplog):
    class NeedsLengths(Stock):
        def forward(self, ids, lengths):
            return super().forward(ids)

    run = wrapped(made(NeedsLengths), save=True)
    assert "unchecked" in caplog.text and "unchecked" in probe.load(run.path).manifest.warnings[0]
    assert_same_function(made(Stock), probe.load(run.path))


def test_a_run_in_memory_writes_nothing(tmp_path):
    run = wrapped(made(modules.Pooled))
    probe.analyze("diagnostic", run)
    assert len(probe.evaluate(run)) and not list(tmp_path.iterdir())


def test_a_lazy_module_and_one_that_needs_two_words_are_told_what_to_do():
    lazy = made(Stock)
    lazy.head = nn.LazyLinear(2)
    with pytest.raises(ProbeError, match="Call it once first"):
        wrapped(lazy)
    with pytest.raises(ProbeError, match="fails on one word"):
        wrapped(made(Stock), forward=lambda model, ids: model(ids[:, 1:]))


class Scaled(modules.Pooled):
    def __init__(self, scale=1.0, seed=0):
        super().__init__()
        self.scale, self.seed = scale, seed

    def forward(self, ids):
        return self.scale * super().forward(ids)


def test_only_modules_of_one_design_are_averaged_as_seeds():
    runs = [wrapped(made(Scaled, 1.0, seed, seed=seed)) for seed in (0, 1)]
    runs += [
        wrapped(made(Scaled, -1.0)),
        wrapped(made(Scaled), forward=lambda model, ids: model(ids.flip(1))),
    ]
    sizes = probe.Analysis(measure=lambda run, options: {"size": 1.0})
    assert [group["n"] for group in probe.analyze(sizes, runs).groups] == [2, 1, 1]
