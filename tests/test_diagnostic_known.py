"""`diagnostic` on networks whose states are known, and on variables that have fooled it."""

import random

import handbuilt
import numpy as np
import pandas as pd
import pytest
from helpers import analysed

import probe
from probe import testing
from probe.analysis.diagnostic import scoring
from probe.analysis.diagnostic.baselines import Baselines
from probe.analysis.diagnostic.folds import Folds
from probe.analysis.diagnostic.rows import RowIndex, usable_rows
from probe.analysis.diagnostic.verdicts import standing, verdict_on
from probe.results.rounding import decimal
from probe.tasks.base import Example

SUM = testing.machine(0, lambda total, word: (total + int(word)) % 3, str, ["0", "1", "2"])
WORDS = [f"w{number}" for number in range(60)]


def sentences(words, count, length):
    rng = random.Random(0)
    return [tuple(rng.choices(words, k=length)) for _ in range(count)]


def noise(key):
    return random.Random(str(key)).random()


def decoded(run, inputs, value):
    """The figures and the finding for `value(input, tokens read)`."""
    rows = [
        (" ".join(each), " ".join(str(value(each, each[: end + 1])) for end in range(len(each))))
        for each in inputs
    ]
    table = pd.DataFrame(rows, columns=["input", "mine"])
    found, finding = analysed("diagnostic", run, input=table, variable="mine")
    return found["variables"]["mine"], finding


@pytest.fixture(scope="module")
def summing():
    return testing.network(SUM, cell="srn", examples=50)


@pytest.fixture(scope="module")
def counting(tmp_path_factory):
    """A unit counts each word, so the state tells one sentence from another."""
    run = testing.network(testing.machine(0, lambda *_: 0, str, WORDS), cell="srn", examples=200)
    network = handbuilt.blank(run.task, run.splits, len(WORDS))
    network.encoder.weight_hh_l0.fill_diagonal_(1)
    for unit, word in enumerate(WORDS):
        network.encoder.weight_ih_l0[unit, network.input_ids[word]] = 1
    return handbuilt.saved(tmp_path_factory.mktemp("counting"), network, run.task, run.splits)


@pytest.mark.parametrize("bidirectional", [False, True])
def test_no_input_and_no_prefix_is_on_both_sides_of_a_split(bidirectional, tmp_path):
    run = handbuilt.untrained(tmp_path, cell="srn", bidirectional=bidirectional)
    trace = run.states([example for split in run.splits.values() for example in split])
    tokens, values = trace["encoder/tokens"], trace["encoder/variables/referent"]
    inputs, prefixes = [], []
    for span in trace.rows():
        inputs += [" ".join(tokens[span])] * (span.stop - span.start)
        prefixes += [" ".join(tokens[span.start : end + 1]) for end in range(span.start, span.stop)]
    index = RowIndex.of(trace, "encoder")
    rows = usable_rows(trace, "encoder", index, values, 2000, np.random.default_rng(0))
    tests = rows.folds.tests
    for keys in (np.array(inputs)[rows.rows], np.array(prefixes)[rows.rows]):
        assert all(test.any() and not set(keys[test]) & set(keys[~test]) for test in tests)
    assert np.sum(tests) == len(set(prefixes))


def test_a_coin_flip_for_each_sentence_is_not_decoded(counting):
    scores, finding = decoded(
        counting, sentences(WORDS, 40, 20), lambda whole, _: noise(whole) < 0.5
    )
    assert scores["verdict"] == "cannot-tell" and "do not settle it" in finding
    assert scores["accuracy"] < 0.7 and scores["tested_inputs"] == 40


def test_nor_is_a_coin_flip_for_each_set_of_variants(counting):
    variants = [(*item, last) for item in sentences(WORDS, 30, 19) for last in WORDS[:5]]

    def coin(whole, read):
        return noise(whole[:-1]) < 0.5

    trace = counting.states([Example(each, (), "new") for each in variants])
    assert len(set(RowIndex.of(trace, "encoder").families)) == 30
    assert decoded(counting, variants, coin)[0]["verdict"] in ("not-decodable", "cannot-tell")


@pytest.mark.parametrize("rotated", [False, True])
def test_a_faint_variable_is_read_beside_a_loud_one(rotated):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=500)
    states = np.column_stack([1e-3 * np.eye(3)[labels], rng.integers(15, size=500)])
    if rotated:
        states = states @ np.linalg.qr(rng.normal(size=(4, 4))).Q
    credits, tunings = scoring.held_out(
        states.astype("f4"), labels.astype(str), Folds.by(range(500), rng)
    )
    assert scoring.score(credits) == 1 and {each.scale for each in tunings} == {"whitened"}


def test_faint_noise_is_not_magnified():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=100)
    states = np.column_stack([labels, 1e-3 * rng.normal(size=(100, 200))])
    assert scoring.held_out_score(states, labels.astype(str), Folds.by(range(100), rng)) == 1


def test_a_clock_is_no_better_than_the_position():
    task = testing.machine(0, lambda seen, word: min(seen + (word != "c"), 6), str, list("abc"))
    clock = testing.machine(0, lambda seen, _: min(seen + 1, 6), str, list("abc"))
    run = testing.network(task, strategy=clock, cell="srn", examples=200)
    scores, finding = decoded(run, sentences("abc", 200, 6), lambda _, read: len(read) // 2)
    assert (scores["verdict"], scores["position"]) == ("as-surface", 1)
    assert "(position alone 1.00" in finding
    scores, _ = decoded(run, sentences("abc", 200, 6), lambda _, read: read.count("a") > 1)
    assert scores["verdict"] == "not-decodable"


def test_a_language_of_one_word_cannot_show_more_than_the_position():
    thirds = testing.machine(0, lambda count, _: (count + 1) % 3, str, ["a"])
    found, _ = analysed("diagnostic", testing.network(thirds, max_length=60, examples=60))
    state = found["variables"]["state"]
    assert (state["accuracy"], state["verdict"]) == (1, "cannot-tell")


def test_the_current_word_is_a_baseline(summing):
    scores, finding = decoded(summing, sentences("012", 100, 10), lambda _, read: read[-1] == "0")
    assert (scores["verdict"], scores["word"]) == ("as-surface", 1)
    assert "the word alone 1.00" in finding


def test_the_control_task_is_of_the_word_and_not_of_the_variable():
    """The top layer holds the sum, and nothing of the word."""
    run = testing.network(SUM, cell="srn", layers=2, examples=50)
    scores, _ = decoded(run, sentences("012", 100, 10), lambda _, read: SUM(read))
    assert scores["verdict"] == "decodable" and scores["accuracy"] == 1
    assert scores["control"] < 0.8

    scores, finding = decoded(run, sentences("012", 100, 10), lambda _, read: read[-1])
    assert scores["verdict"] == "not-decodable" and "layer0/hidden, with accuracy 1.00" in finding


@pytest.mark.parametrize("step", [1, 0.37])
def test_a_number_is_read_by_regression(counting, step):
    def lead(_, read):
        return step * sum(int(word[1:]) - 30 for word in read)

    scores, finding = decoded(counting, sentences(WORDS, 120, 8), lead)
    assert scores["verdict"] == "decodable" and scores["regression"]["r_squared"] > 0.99
    assert scores["accuracy"] is scores["classes"] is None
    assert f"R² {decimal(scores['regression']['r_squared'])} for “mine”" in finding


def test_a_number_that_is_not_there_is_not_found_and_gaps_are_left_out(summing):
    def value(_, read):
        return noise(read) if len(read) > 5 else np.nan

    scores, _ = decoded(summing, sentences("012", 120, 10), value)
    assert scores["verdict"] == "not-decodable" and abs(scores["regression"]["r_squared"]) < 0.05


def test_whole_numbers_that_name_classes_stay_classes():
    task = testing.random_machine(14, words=2, seed=0)
    run = testing.network(task, cell="srn", examples=50)
    scores, _ = decoded(run, sentences("ab", 120, 12), lambda _, read: task.path(read)[-1])
    assert scores["accuracy"] > 0.95 and scores["classes"] > 10 and "regression" not in scores


@pytest.mark.parametrize(
    ("inputs", "share_right", "expected"),
    [(20, 0.7, "unsure"), (400, 0.7, "ahead"), (20, 0.5, "unsure"), (400, 0.5, "not ahead")],
)
def test_evidence_is_counted_in_inputs_and_not_in_tokens(inputs, share_right, expected):
    groups = np.repeat(np.arange(inputs), 4000 // inputs)
    own, constant = (groups < share_right * inputs).astype(float), groups % 2.0
    assert standing(own, constant, constant, groups) == expected


@pytest.mark.parametrize(
    ("inputs", "own", "surface", "expected"),
    [
        (20, 0.7, 0.4, "cannot-tell"),
        (20, 0.95, 0.8, "cannot-tell"),
        (200, 0.7, 0.4, "partly-decodable"),
        (2000, 0.52, 0.2, "not-decodable"),
    ],
)
def test_a_gain_on_few_inputs_is_not_denied_and_one_over_a_poor_table_is_none(
    inputs, own, surface, expected
):
    groups = np.arange(inputs)
    right, table = ((groups < share * inputs).astype(float) for share in (own, surface))
    baselines = Baselines(
        constant=groups % 2.0, position=table, word=table, surface=table, where_met=[]
    )
    assert verdict_on(right, baselines, None, groups) == expected


def test_a_rare_class_is_tested_on_every_fold(summing):
    inputs = sentences("012", 600, 8)
    scores, _ = decoded(summing, inputs, lambda _, read: noise(read) < 0.02)
    assert scores["verdict"] == "not-decodable" and scores["tested_inputs"] > 400


def test_a_headline_counts_each_networks_verdict():
    forgetful = testing.last_words(SUM, 1)
    runs = [
        testing.network(SUM, strategy=each, cell="srn", examples=200, seed=seed, out=f"{seed}")
        for seed, each in enumerate([SUM, forgetful])
    ]
    (headline,) = probe.analyze("diagnostic", runs, variable="state", sample=2000).findings
    assert headline.startswith("In 1 of 2 networks, the variable “state” can be read")
    assert "In 1 of 2 networks, the variable “state” cannot be read" in headline
