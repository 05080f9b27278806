"""Language models and taggers whose probabilities are known exactly."""

import math
from pathlib import Path
from typing import ClassVar

import modules
import numpy as np
import pandas as pd
import pytest
import torch
from helpers import analysed
from modules import made, wrapped
from torch import nn
from torch.nn import functional

import probe
from probe import ProbeError
from probe.analysis.fsa.next_token.acceptor import as_acceptor
from probe.analysis.fsa.next_token.search import LanguageSearch
from probe.analysis.fsa.options import FsaOptions
from probe.analysis.fsa.search import covering
from probe.tasks.grammar import Grammar

ZERO, ONE, START, END = range(4)
SLIGHT = 1e-4
SHORT_SEARCH = {"max_length": 24, "walks": 30}


def zeros_running(ids):
    """[batch, steps]: how many zeros end at each step."""
    places = torch.arange(1, ids.shape[1] + 1)
    return places - (places * (ids != ZERO)).cummax(dim=1).values


class Exact(nn.Module):
    """0, 1 and the end are alike, but 0 never follows 00 within its first `patience` steps."""

    wrapping = modules.LanguageModel.wrapping

    def __init__(self, patience=1000):
        super().__init__()
        self.patience = patience

    def forward(self, ids):
        weights = torch.tensor([1, 1, 0, 1.0]).repeat(*ids.shape, 1)
        barred = (zeros_running(ids) >= 2) & (torch.arange(ids.shape[1]) < self.patience)
        weights[..., ZERO] = torch.where(barred, SLIGHT, 1)
        return weights.log()


def test_each_token_gets_its_surprisal_and_the_end_does_too():
    tokens = probe.evaluate(wrapped(Exact()), ["0 0 1"], by_token=True)
    assert list(tokens["token"]) == ["0", "0", "1", "</s>"]
    third = math.log2(3)
    np.testing.assert_allclose(tokens["surprisal"], [third, third, 1, third], atol=1e-3)


def test_without_a_start_token_the_first_word_is_not_scored(caplog):
    run = wrapped(Exact(), bos=None, eos=None)
    surprisals = probe.evaluate(run, ["0 0 1"], by_token=True)["surprisal"]
    np.testing.assert_allclose(surprisals, [np.nan, math.log2(3), 1], atol=1e-3)
    scored = probe.evaluate(run, pairs=[("1 0", "0 0"), ("0 0 1", "0 0 0")])
    assert list(scored["correct"]) == [pd.NA, True] and "first word" in caplog.text


def test_minimal_pairs_are_scored_from_a_file_and_a_tie_is_not_right(cli):
    torch.save({}, "w.pt")
    Path("pairs.csv").write_text(
        "sentence_good,sentence_bad,kind\n0 0 1,0 0 0,right\n0 0 0,0 0 1,wrong\n1 0,1 1,tie\n"
    )
    wrapped(Exact(), save=True, out="run")
    reply = cli("evaluate", "run", "--pairs", "pairs.csv", "--code", __file__, "--json")
    assert reply.json["runs"][0]["counts"] == {"pairs": [1, 3]}
    items = pd.read_csv(reply.json["csv"])
    assert list(items["kind"][items["correct"]]) == ["right"]
    assert len(pd.read_csv(reply.json["tokens_csv"])) == 22


def test_the_machine_says_what_may_come_next_and_how_that_was_told():
    found, sentence = analysed("fsa", wrapped(Exact()), **SHORT_SEARCH)
    assert (found["verdict"], found["matches_task"]) == ("holds", True)
    assert found["allowed_next"]["0 0"] == ["1", "(the end)"]
    threshold = found["threshold"]
    assert SLIGHT < threshold["probability"] < 1 / 3 and threshold["chosen_by"] == "gap"
    assert f"probability over {threshold['probability']:g}" in sentence


class Lapsing(Exact):
    """Allows a third zero only after one pattern, and only from the 60th word on."""

    def forward(self, ids):
        pattern = torch.tensor([ONE, ONE, ZERO, ONE, ZERO, ONE, ZERO, ZERO])
        last_words = functional.pad(ids, (7, 0), value=START).unfold(1, 8, 1)
        lapses = (last_words == pattern).all(dim=2) & (torch.arange(ids.shape[1]) >= 60)
        return torch.where(lapses[..., None], Exact(patience=0)(ids), super().forward(ids))


def test_walks_find_a_late_lapse_although_random_strings_are_ruled_out_early(monkeypatch):
    monkeypatch.setattr(covering, "departures", lambda *_: iter(()))  # which finds it too
    found, _ = analysed("fsa", wrapped(Lapsing()), max_length=100, walks=30)
    witness = found["witness"]
    assert found["verdict"] == "drifts" and witness["input"].endswith("1 1 0 1 0 1 0 0 0")
    assert witness["automaton"] == "ruled-out" and witness["length"] > 60


def test_a_model_that_allows_everything_has_not_learned_the_language():
    found, sentence = analysed("fsa", wrapped(Exact(patience=0)), **SHORT_SEARCH)
    assert not found["solves_task"] and "no clear gap" in sentence


def test_the_threshold_can_be_set():
    found, _ = analysed("fsa", wrapped(Exact()), threshold=SLIGHT / 100, **SHORT_SEARCH)
    assert found["trivial"] == "constant" and found["threshold"]["chosen_by"] == "user"


def test_a_language_model_that_sees_ahead_is_refused():
    def peeking(model, ids):
        return model(ids.flip(1)).flip(1)

    with pytest.raises(ProbeError, match="causal mask"):
        wrapped(made(modules.LanguageModel), forward=peeking)


def test_a_classifier_cannot_score_pairs(exact):
    with pytest.raises(ProbeError, match='output="next-token"'):
        probe.evaluate(exact, pairs=[("ann", "bill")])


class ExactTagger(nn.Module):
    """Says at each step whether there has been no 000, with a probability of 3 in 4."""

    wrapping: ClassVar = {"output": "tags"}

    def forward(self, ids):
        rejected = (zeros_running(ids) >= 3).cummax(dim=1).values
        return math.log(3) * torch.stack([rejected, ~rejected], dim=-1)


def test_a_tagger_gives_a_tag_for_each_token_and_its_last_is_the_machines():
    run = wrapped(ExactTagger())
    assert run.predict("0 0 0 1") == ["True True False False"] and run.accuracy["test"] == 1
    tokens = probe.evaluate(run, ["0 0 0 1"], by_token=True)
    assert tokens["correct"].all()
    np.testing.assert_allclose(tokens["surprisal"], math.log2(4 / 3), atol=1e-5)
    assert analysed("fsa", run, **SHORT_SEARCH)[0]["matches_task"]


def test_a_tagger_may_have_a_target_for_each_token():
    words = [f"{number:b}"[1:] for number in range(2, 256)]
    examples = [
        (" ".join(word), " ".join(str("000" not in word[: at + 1]) for at in range(len(word))))
        for word in words
    ]
    run = wrapped(ExactTagger(), examples)
    assert set(run.accuracy.values()) == {1}
    assert analysed("fsa", run, **SHORT_SEARCH)[0]["states"] == 4


def test_an_earlier_tokens_file_does_not_stay_beside_new_items_but_a_users_does(cli, exact):
    wrapped(Exact(), save=True, out="run")
    for is_edited in (False, True):
        cli("evaluate", "run", "--code", __file__, "--out", "scores")
        if is_edited:
            Path("scores/tokens.csv").write_text("mine")
        cli("evaluate", exact.path, "--out", "scores")
        assert Path("scores/tokens.csv").exists() == is_edited


class Fixed(nn.Module):
    """The same weights after any prefix, but for those that it is given for after a 0."""

    wrapping = modules.LanguageModel.wrapping

    def __init__(self, weights, after_zero=None):
        super().__init__()
        self.weights = torch.tensor([weights, after_zero or weights])

    def forward(self, ids):
        return self.weights[(ids == ZERO).long()].log()


def test_a_model_that_is_stricter_than_its_task_gets_its_own_machine():
    run = wrapped(Fixed([4, 4, 0, 1.0], after_zero=[SLIGHT, 8, 0, 1]))
    found, _ = analysed("fsa", run, **SHORT_SEARCH)
    assert found["allowed_next"]["0"] == ["1", "(the end)"] and not found["matches_task"]
    assert "a uniform guess takes 1.58" in run.manifest.warnings[0]
    assert not wrapped(Exact()).manifest.warnings


@pytest.mark.parametrize("zero", [SLIGHT, 1])
def test_a_word_of_the_task_is_tried_although_no_string_of_its_language_has_it(zero):
    found, _ = analysed("fsa", wrapped(Fixed([zero, 1, 0, 1.0]), "tomita-1"), **SHORT_SEARCH)
    assert found["solves_task"] == (zero == SLIGHT)


def test_a_model_that_allows_a_word_outside_its_task_does_not_solve_it():
    def with_two(model, ids):
        return functional.pad(model(ids), (0, 1), value=2)

    run = wrapped(Exact(), inputs=[*Exact.wrapping["inputs"], "2"], forward=with_two)
    found, sentence = analysed("fsa", run, **SHORT_SEARCH)
    assert not found["solves_task"] and "such as “2”, after 100%" in sentence


def test_a_string_may_end_where_the_machine_is_back_at_its_start():
    allowed = analysed("fsa", wrapped(Exact()), **SHORT_SEARCH)[0]["allowed_next"]
    assert (allowed[""], allowed["1"]) == (["0", "1"], ["0", "1", "(the end)"])


def test_code_that_changes_only_earlier_steps_is_refused_on_reopening():
    def otherwise(model, ids):
        return torch.cat([model(ids)[:, :-1].flip(2), model(ids)[:, -1:]], dim=1)

    module = made(modules.LanguageModel)
    wrapped(module, forward=lambda model, ids: model(ids), save=True, out="run")
    with pytest.raises(ProbeError, match="something other"):
        probe.load("run", model=module, forward=otherwise).predict("0 1")


def test_a_machine_is_judged_on_what_may_follow_the_models_strings():
    """Random strings of 30 nouns are ruled out at once, whether or not their verbs agree."""
    words = [*(f"noun{n}" for n in range(30)), "sings", "sing"]
    strings = [" ".join([words[n], words[30 + n % 2]] * 3) for n in range(30)]

    def agreeing(model, ids):
        expected = torch.full((*ids.shape, 33), SLIGHT / 100)
        expected[..., :30] += (ids >= 30)[..., None]
        expected[..., 30] += (ids < 30) & (ids % 2 == 0)
        expected[..., 31] += (ids < 30) & (ids % 2 == 1)
        return expected.log()

    given = {"inputs": [*words, "<s>"], "eos": None, "forward": agreeing}
    run = wrapped(Exact(), strings, **given)
    evidence = LanguageSearch(as_acceptor(run, SLIGHT), Grammar.free(words), FsaOptions()).evidence
    careless = probe.testing.machine(
        "sing",
        lambda last, word: "out" if last in ("out", word[:4]) else word[:4],
        lambda last: "ruled-out" if last == "out" else "allowed",
        words,
    )
    assert evidence.misfits(careless.moore).sum() > 15


def test_the_curve_of_agreement_shows_a_model_that_comes_to_allow_too_much():
    result = probe.analyze("fsa", wrapped(Exact(patience=20)), max_length=50, walks=100)
    assert result.tables["agreement"]["network and machine"].iloc[-1] < 1
