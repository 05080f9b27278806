"""`failure` on networks that more than one explanation fits."""

import handbuilt
import numpy as np
import pytest
import stores
from helpers import analysed
from known.failure import is_true

import probe
from probe import testing
from probe.analysis.failure.contest import survivors
from probe.analysis.failure.ladder import Explanation
from probe.analysis.failure.rungs import Rung
from probe.results.rounding import percent


def following(task, strategy, **options):
    run = testing.network(task, strategy=strategy, cell="srn", examples=100, rotated=False)
    return analysed("failure", run, **{"count": 300} | options)


def last_write(skips=1):
    words = ["0", "1", *(f"skip{n}" for n in range(skips))]
    return testing.machine("0", lambda bit, word: word if word in "01" else bit, str, words)


def total(modulus):
    words = list(map(str, range(modulus)))
    return testing.machine(0, lambda sum_, word: (sum_ + int(word)) % modulus, str, words)


def a_before_b():
    steps = {(0, "a"): 1, (1, "b"): 2}
    return testing.machine(0, lambda s, word: steps.get((s, word), s), lambda s: s == 2, "abc")


@pytest.mark.parametrize("window", [2, 3, 4])
def test_a_window_that_is_nearly_always_right_is_not_called_compositional(window):
    found, _ = following(last_write(), testing.last_words(last_write(), window))
    assert found["accuracy"] > 0.85
    assert (found["strategy"], found["suffix_length"], found["fit"]) == ("suffix", window, 1)


@pytest.mark.parametrize(("end", "kept"), [("suffix", slice(-3, None)), ("prefix", slice(3))])
def test_a_window_whose_words_alone_get_another_answer_is_not_taken_for_a_longer_one(end, kept):
    """There are too many windows of three for each to have a usual answer."""

    def accepts(text):
        return len(text) > 3 and stores.at_random(text[kept])

    odd = testing.machine(False, lambda odd, word: odd ^ (word < "e"), str, "abcdefgh")
    task = probe.Automaton("odd", 7, 100, odd.words, stores.CLASSES, odd.moore)
    model = stores.Deciding("abcdefgh", accepts)
    run = probe.wrap(model, task, inputs=odd.words, classes=stores.CLASSES, save=False)
    found, _ = analysed("failure", run, count=150)
    assert (found["strategy"], found[f"{end}_length"], found["fit"]) == (end, 3, 1)


def test_an_exact_network_is_not_called_a_window_that_nearly_always_fits():
    assert following(last_write(), last_write())[0]["strategy"] == "compositional"


def test_rivals_that_too_few_inputs_tell_apart_are_named():
    task = last_write()
    found, finding = following(task, testing.last_words(task, 4), count=30)
    assert (found["strategy"], found["fit"], found["suffix_length"]) == ("cannot-tell", None, None)
    assert {rival["strategy"] for rival in found["rivals"]} == {"compositional", "suffix"}
    assert finding.startswith("Cannot tell") and "the true answer" in finding


def test_the_first_words_are_found_with_their_length():
    found, finding = following(total(3), testing.first_words(total(3), 2))
    assert (found["strategy"], found["prefix_length"], found["suffix_length"]) == (
        "prefix",
        2,
        None,
    )
    assert "the first 2 words" in finding


def test_a_bag_of_words_beats_the_constant_that_it_mostly_is():
    def step(seen, word):
        return seen | {word}

    both = testing.machine(frozenset(), step, lambda seen: {"a", "b"} <= seen, "abc")
    found, finding = following(a_before_b(), both)
    assert (found["strategy"], found["fit"]) == ("bag-of-words", 1)
    assert "always True" in finding


def test_rare_exceptions_to_a_constant_are_followed_up():
    task = testing.random_machine(5, words=3, seed=0)
    no_c = testing.machine(1, lambda lacks, word: int(lacks and word != "c"), str, "abc")
    found, finding = following(task, no_c, count=600)
    assert found["strategy"] == "bag-of-words" and "“always 0” (99." in finding


def test_a_shortcut_that_the_task_allows_is_no_strategy_but_is_told():
    found, finding = following(total(3), total(3))
    assert found["strategy"] == "compositional"
    assert [each["strategy"] for each in found["task_allows"]] == ["bag-of-words"]
    assert "Going by the words in any order is right on every input tried too" in finding


def test_a_network_that_only_counts_its_words_is_not_called_a_bag_of_them():
    clock = testing.machine(False, lambda odd, word: not odd, str, "abc")
    assert following(a_before_b(), clock)[0]["strategy"] == "length"


def test_a_memory_that_fades_is_not_called_a_window():
    fading = last_write(skips=8)
    odd_ones = testing.machine(0, lambda odd, word: odd ^ (word == "1"), str, fading.words)
    found, finding = following(odd_ones, fading, count=600)
    assert found["strategy"] == "unexplained" and "does better" in finding


def test_slips_within_a_group_are_not_called_merged_classes():
    def step(state, word):
        return (state[0] + int(word)) % 4, word == "0"

    def answer(state):
        return 1 - state[0] if state[1] and state[0] < 2 else state[0]

    slipping = testing.machine((0, False), step, answer, "0123")
    found, _ = following(total(4), slipping)
    assert found["strategy"] in ("compositional", "unexplained") and not found["merged_classes"]


def test_two_merged_classes_of_many_are_found_although_most_answers_are_right():
    found, finding = following(total(9), testing.merged_classes(total(9), {"1": "0"}))
    assert found["accuracy"] > 0.85 and found["merged_classes"][0] == ["0", "1"]
    assert "Within {“0”, “1”} it is right on" in finding


def corners_of_a_square():
    """Each word mirrors the square. Their order does not decide which diagonal a corner ends on."""
    mirrors = {"a": (1, 0, 3, 2), "b": (0, 3, 2, 1), "c": (3, 2, 1, 0)}
    return testing.machine(0, lambda corner, word: mirrors[word][corner], str, "abc")


def test_groups_that_need_no_order_are_merged_classes_and_not_a_tie_with_a_bag():
    task = corners_of_a_square()
    found, finding = following(task, testing.merged_classes(task, {"2": "0", "3": "1"}))
    assert found["strategy"] == "merged-classes"
    assert found["merged_classes"] == [["0", "2"], ["1", "3"]]
    assert "100% of its answers stay the same when they are shuffled" in finding


def test_groups_that_need_the_order_are_not_said_to_ignore_it():
    task = corners_of_a_square()
    found, finding = following(task, testing.merged_classes(task, {"1": "0"}))
    assert found["strategy"] == "merged-classes" and "shuffled" not in finding


def test_the_accuracy_is_that_of_the_counts_shown(tmp_path):
    result = probe.analyze("failure", handbuilt.suffix_matcher(tmp_path, 1))
    matrix = result.figures["confusion"].axes[0].images[0].get_array()
    (found,), right, inputs = result.runs, int(matrix.trace()), int(matrix.sum())
    assert found["accuracy"] == pytest.approx(right / inputs)
    assert f"right on {right} of {inputs} (" in result.findings[0]
    assert f"), or {percent(right / inputs)}" in result.findings[0]


def test_the_benchmark_rejects_each_near_miss():
    task, rng = last_write(), np.random.default_rng(0)
    claims = [("suffix", 2), ("suffix", 3), ("suffix", 4), ("compositional", None)]
    judged = [is_true(claim, task, testing.last_words(task, 3), [15, 16], rng) for claim in claims]
    assert judged == [False, True, False, False]


def test_a_constant_is_found_where_the_other_class_has_one_input_a_length():
    only_a = testing.machine(True, lambda so_far, word: so_far and word == "a", str, "ab")
    run = testing.network(only_a, strategy=testing.constant(only_a, "False"), cell="srn")
    found, _ = analysed("failure", run, count=100)
    assert (found["strategy"], found["balanced"]) == ("majority", True)
    assert found["accuracy"] == pytest.approx(0.5) and found["right"] == found["inputs"] - 2


@pytest.mark.parametrize(("narrower_fit", "windows"), [(0.84, []), (0.5, [2])])
def test_a_rough_fit_stands_only_well_ahead_of_a_narrower_one(narrower_fit, windows):
    def suffix(window, fit):
        explanation = Explanation("suffix", "", list, window=window)
        hits = (np.arange(400) < 400 * fit).astype(float)
        return Rung("suffix", "", fit, [fit], hits, "passed", explanation=explanation)

    assert [
        each.window for each in survivors([suffix(1, narrower_fit), suffix(2, 0.87)])
    ] == windows
