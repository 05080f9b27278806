"""Networks on which an analysis is tempted to say more than is true."""

import pytest
import torch
from helpers import analysed
from torch import nn

import probe
from probe import testing

PARITY = testing.machine(0, lambda odd, word: odd ^ (word == "a"), int, "ab")


class Rule(nn.Module):
    def __init__(self, logits):
        super().__init__()
        self.table, self.logits = nn.Embedding.from_pretrained(torch.eye(6)), logits

    def forward(self, ids):
        return self.logits(self.table(ids))


@pytest.mark.parametrize("length", [6, 7])
def test_a_shortcut_past_the_trained_lengths_is_not_claimed_of_them_too(length):
    run = testing.network(PARITY, fault=testing.Clock(length, "0"), max_length=length, cell="srn")
    found, sentence = analysed("failure", run)
    assert found["strategy"] in ("unexplained", "cannot-tell") and f"at {length}, " in sentence


@pytest.mark.parametrize("seed", [4, 5])
def test_a_word_that_counts_anywhere_is_no_suffix_or_prefix(seed):
    task = testing.machine(0, lambda total, word: (total + ord(word)) % 2, int, "abcdef")
    detector = testing.machine(False, lambda seen, word: seen or word == "c", int, "abcdef")
    run = testing.network(task, strategy=detector, max_length=7, cell="srn")
    assert analysed("failure", run, seed=seed)[0]["strategy"] not in ("suffix", "prefix")


def test_classes_that_are_told_apart_at_one_complexity_are_not_merged():
    task = testing.machine(0, lambda total, word: (total + ord(word)) % 4, int, "abcd")

    def step(state, word):
        return task.transitions[state[0]][word], min(state[1] + 1, 9)

    def swapped_past_eight(state):
        return int(task.outputs[state[0]]) ^ (state[1] > 8)

    strategy = testing.machine((0, 0), step, swapped_past_eight, "abcd")
    run = testing.network(task, strategy=strategy, max_length=8, cell="srn", rotated=False)
    assert analysed("failure", run)[0]["strategy"] == "unexplained"


def test_an_answer_that_the_model_cannot_give_is_not_blamed_on_a_strategy():
    class Length(probe.Automaton):
        machine = None

        def answer(self, tokens):
            return ("0" if len(tokens) < 9 else str(len(tokens)),)

        def sample(self, complexity, count, rng):
            return [self.example(each.input) for each in super().sample(complexity, count, rng)]

    run = probe.train(Length("tomita-4", max_length=8), epochs=1, hidden=4, save=False)
    with pytest.raises(probe.ProbeError, match="among the model's classes"):
        probe.analyze("failure", run)


def test_a_variable_that_is_used_only_where_the_network_errs_is_not_called_unused():
    def step(state, word):
        total, odd = state
        return (total + "abc".index(word) - (word == "c" and odd)) % 3, odd ^ (word == "a")

    task = testing.machine(0, lambda total, word: (total + "abc".index(word)) % 3, int, "abc")
    odd = testing.machine(0, lambda odd, word: odd ^ (word == "a"), int, "abc")
    strategy = testing.machine((0, 0), step, lambda state: state[0], "abc")
    run = testing.network(task, strategy=strategy, max_length=8, rotated=False)
    found, _ = analysed("intervention", run, variable={"odd": odd}, pairs=1000)
    assert (found["verdict"], found["variables"]["odd"]["doubt"]) == ("cannot-tell", "errs")


def test_a_variable_that_shares_its_units_with_the_state_is_not_called_unused(monkeypatch):
    def sum_and_parity(task, tokens):
        """The state is said to be the sum alone, although the answer needs the parity too."""
        answers = [task.answer(tokens[: end + 1])[0] for end in range(len(tokens))]
        return {"state": [each[0] for each in answers], "odd": [each[1] for each in answers]}

    def step(state, word):
        return (state[0] + "abc".index(word)) % 4, state[1] ^ (word == "a")

    task = testing.machine((0, 0), step, lambda state: f"{state[0]}{state[1]}", "abc")
    run = testing.network(task, max_length=8, rotated=False)
    monkeypatch.setattr(probe.Automaton, "variables", sum_and_parity)
    found, _ = analysed("intervention", run, variable="odd")
    assert (found["verdict"], found["variables"]["odd"]["doubt"]) == ("cannot-tell", "entangled")


def test_substitutes_that_pull_opposite_ways_do_not_cancel():
    def sentiment(words):
        score = words[:, -1, :3] @ torch.tensor([0.1, 5.1, -4.9]) + 0.05 * words[:, 0, 0]
        return torch.stack([-score, score], dim=1)

    words = ["fair", "good", "bad"]
    examples = [(f"{a} {b} {c}", str(int(c != "bad"))) for a in words for b in words for c in words]
    run = probe.wrap(Rule(sentiment), examples, inputs=words, classes=["0", "1"], save=False)
    _, sentence = analysed("attribution", run, text="fair good bad good bad fair")
    assert "mostly on the last token" in sentence
