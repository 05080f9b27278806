"""The built-in languages, and the data that is drawn from any."""

import itertools
from collections import Counter

import numpy as np
import pytest
from sympy.combinatorics import Permutation

import probe
from probe.hashes import digest
from probe.tasks.formal.catalogue import CATALOGUE
from probe.tasks.naming import as_task
from probe.training.plan import Plan


def is_nested(text, bound=1000):
    depths = itertools.accumulate(1 if each in "([{" else -1 for each in text)
    if max(depths, default=0) > bound:
        return False
    while (shorter := text.replace("()", "").replace("[]", "").replace("{}", "")) != text:
        text = shorter
    return not text


def flip_flop(text):
    pairs = list(zip(text[::2], text[1::2], strict=False))
    if len(text) % 2 or text[0] != "w" or any(a not in "wri" or b not in "01" for a, b in pairs):
        return None
    written = itertools.accumulate(pairs, lambda last, pair: pair if pair[0] == "w" else last)
    return all(a != "r" or b == last[1] for (a, b), last in zip(pairs, written, strict=True))


def arithmetic(text):
    is_whole = len(text) % 2 and text[::2].isdigit() and set(text[1::2]) <= set("+-*")
    return eval(text) % 5 if is_whole else None


def product(tokens):
    whole = Permutation.rmul(*(Permutation([int(c) - 1 for c in each]) for each in tokens[::-1]))
    return "".join(str(image + 1) for image in whole.array_form)


def marked(text, order):
    return text.count("#") == 1 and text.split("#")[0] == text.split("#")[1][::order]


def spelt(function):
    return lambda tokens: function("".join(tokens))


TRUTH = {
    "parity": lambda t: t.count("1") % 2 == 0,
    "even-pairs": spelt(lambda s: (s.count("ab") + s.count("ba")) % 2 == 0),
    "cycle-navigation": lambda t: (t.count("right") - t.count("left")) % 5,
    "modular-arithmetic": spelt(arithmetic),
    "flip-flop": spelt(flip_flop),
    "s3": product,
    "a5": product,
    "majority": lambda t: t.count("1") > t.count("0"),
    "dyck-2": spelt(is_nested),
    "dyck-3": spelt(is_nested),
    "dyck-1-depth-2": spelt(lambda s: is_nested(s, 2)),
    "dyck-2-depth-3": spelt(lambda s: is_nested(s, 3)),
    "anbncn": spelt(lambda s: s == "".join(each * (len(s) // 3) for each in "abc")),
    "marked-reversal": spelt(lambda s: marked(s, -1)),
    "marked-copy": spelt(lambda s: marked(s, 1)),
}


def sample(task, length, count=200):
    return task.sample(length, count, np.random.default_rng(0))


def rejected(name, length):
    examples = sample(probe.Language(name), length, 600)
    return ["".join(each.input) for each in examples if each.target == ("False",)]


def test_every_built_in_language_is_tested():
    assert {name for name, entry in CATALOGUE.items() if entry.make} <= TRUTH.keys()


@pytest.mark.parametrize("name", TRUTH)
def test_labels_are_right_on_short_strings_and_on_long_samples(name):
    task = probe.Language(name)
    strings = (s for n in itertools.count(1) for s in itertools.product(task.inputs, repeat=n))
    for tokens in itertools.islice(strings, 800):
        truth = TRUTH[name](tokens)
        assert task.answer(tokens) == (() if truth is None else (str(truth),))
    examples = sample(task, 99, 60) + sample(task, 102, 60)
    assert {each.target[0] for each in examples} == set(task.classes)
    assert len(set(examples)) == len(examples)
    for each in examples:
        assert len(each.input) in (99, 102)
        assert each.target == (str(TRUTH[name](each.input)),)
        assert not task.machine or task.machine.answer(each.input) == each.target[0]


@pytest.mark.parametrize("name", TRUTH)
def test_the_variable_answer_is_the_answer_to_each_prefix(name):
    task = probe.Language(name)
    for each in sample(task, 9, 20) + sample(task, 6, 20):
        variables = task.variables(each.input)
        prefixes = [each.input[: end + 1] for end in range(len(each.input))]
        assert variables["answer"] == ["".join(task.answer(prefix)) for prefix in prefixes]
        assert len(variables[task.state_variable]) == len(each.input)


@pytest.mark.parametrize(
    ("name", "text", "variable", "values"),
    [
        ("dyck-2", "([])]", "top", ["(", "[", "(", "empty", ""]),
        ("dyck-2", "([])]", "depth", ["1", "2", "1", "0", ""]),
        ("marked-reversal", "01#10", "due", ["0", "1", "1", "0", "none"]),
        ("marked-copy", "01#00", "due", ["0", "0", "0", "1", ""]),
        ("anbncn", "aabbca", "count", ["1", "2", "1", "0", "0", ""]),
        ("anbncn", "aabbca", "second_count", ["0", "0", "1", "2", "1", ""]),
        ("anbn", "aabba", "count", ["1", "2", "1", "0", ""]),
        ("dyck-1", "((x)", "count", ["1", "2", "", ""]),
        ("majority", "001x1", "count", ["-1", "-2", "-1", "", ""]),
    ],
)
def test_variables(name, text, variable, values):
    assert probe.Language(name).loaded().variables(tuple(text))[variable] == values


@pytest.mark.parametrize(
    ("name", "states"),
    [("parity", 2), ("even-pairs", 5), ("s3", 6), ("a5", 60), ("dyck-2-depth-3", 16)],
)
def test_regular_languages_have_their_minimal_machine(name, states):
    machine = probe.Language(name).machine
    assert len(machine) == len(machine.minimised()) == states


def test_a_bounded_language_whose_machine_is_too_large_has_none_and_right_labels():
    task = probe.Language("dyck-3-depth-9")
    assert task.machine is None
    assert task.answer(tuple("(" * 9 + ")" * 9)) == ("True",)
    assert task.answer(tuple("(" * 10 + ")" * 10)) == ("False",)


@pytest.mark.parametrize("name", ["even-pairs", "majority", "dyck-2", "marked-copy", "anbncn"])
def test_length_hardly_tells_the_class_and_nothing_held_out_trains(name):
    _, splits = probe.Language(name, max_length=20, examples=2000).build(1)
    train = Counter((len(each.input), each.target) for each in splits["train"])
    by_length = [max(train[n, ("True",)], train[n, ("False",)]) for n in range(1, 21)]
    assert min(by_length) > 0
    assert sum(by_length) / train.total() < 0.56
    for split in ("dev", "test"):
        assert 0.4 < np.mean([each.target == ("True",) for each in splits[split]]) < 0.6
    inputs = [{each.input for each in split} for split in splits.values()]
    assert sum(map(len, inputs)) == len(set.union(*inputs))


@pytest.mark.parametrize("regex", ["((a|b){5})*", "((a|b){2})*|a"])
def test_a_language_about_length_is_balanced_and_spread_over_lengths(regex):
    train = probe.Language(regex=regex, examples=1000).build(0)[1]["train"]
    assert np.mean([each.target == ("True",) for each in train]) == pytest.approx(0.5, abs=0.02)
    assert max(Counter(len(each.input) for each in train).values()) < 0.15 * len(train)


@pytest.mark.parametrize("length", [20, 100])
def test_half_of_dycks_near_misses_pass_a_counter_for_each_kind(length):
    def passes(text):
        return all(is_nested("".join(filter(pair.__contains__, text))) for pair in ("()", "[]"))

    assert np.mean(list(map(passes, rejected("dyck-2", length)))) > 0.4


@pytest.mark.parametrize("name", ["marked-reversal", "marked-copy"])
def test_half_of_the_near_misses_have_the_same_bits_on_each_side_of_the_mark(name):
    sides = [text.split("#") for text in rejected(name, 21)]
    assert np.mean([len(s) == 2 and sorted(s[0]) == sorted(s[1]) for s in sides]) > 0.4


def test_a_bound_on_depth_has_near_misses_that_are_only_too_deep():
    assert np.mean([is_nested(text, 4) for text in rejected("dyck-2-depth-3", 40)]) > 0.2


def test_a_language_with_one_member_a_length_has_pairs_to_swap_that_differ_in_their_count():
    task = probe.Language("anbncn")
    (junction,) = task.junctions(21, 200, np.random.default_rng(0))
    counts = [
        {task.variables(tokens)["count"][swap.position] for tokens in (swap.base, swap.source)}
        for swap in junction.swaps
    ]
    assert sum(len(each - {""}) == 2 for each in counts) > 40
    assert all(task.answer(swap.base) != task.answer(swap.spliced) for swap in junction.swaps)


def test_a_length_with_no_member_has_near_misses():
    misses = rejected("dyck-2", 41)
    near = [any(is_nested(s[:n] + s[n + 1 :]) for n in range(41)) for s in misses[:100]]
    assert np.mean(near) > 0.7


@pytest.mark.parametrize(
    ("name", "data", "key"),
    [
        ("parity", "199a02f1f0fc", "c9bdef2ec0c6"),
        ("cycle-navigation", "9f01d6774cec", "e2648a0b0766"),
        ("dyck-2", "c668f6d475a1", "18a80292e3ef"),
        ("marked-reversal", "437603e54c2e", "2acbeac04b74"),
        ("anbncn", "16fe28b82a03", "9ef781c6ea9f"),
    ],
)
def test_what_a_study_has_trained_on_never_changes(name, data, key):
    plan = Plan.of(probe.Language(), {"source": name, "max_length": 20, "examples": 1000})
    assert digest([[(e.input, e.target) for e in split] for split in plan.splits.values()]) == data
    assert plan.key == key


@pytest.mark.parametrize("name", ["tomita-4", "anbn", "Dyck1"])
def test_older_names_give_the_runs_that_they_always_did(name):
    as_automaton = Plan.of(probe.Automaton(name), {"examples": 200})
    for task in (probe.Language(name), as_task(name)):
        plan = Plan.of(task, {"examples": 200})
        assert (plan.key, plan.splits) == (as_automaton.key, as_automaton.splits)


@pytest.mark.parametrize(
    ("typed", "name"), [("aⁿbⁿcⁿ", "anbncn"), ("Dyck2", "dyck-2"), ("Even_Pairs", "even-pairs")]
)
def test_other_spellings_are_one_condition(typed, name):
    assert Plan.of(as_task(typed), {}).key == Plan.of(probe.Language(name), {}).key


def test_a_file_named_like_a_language_is_still_a_file(tmp_path):
    (tmp_path / "parity").write_text("a b\tyes\n")
    assert isinstance(as_task("parity"), probe.Data)


def test_the_list_gives_each_class(cli):
    lines = cli("train", "language", "--list").out.splitlines()
    assert dict(line.split()[:2] for line in lines)["marked-copy"] == "context-sensitive"
    listed = cli("train", "language", "--list", "--json").json["languages"]
    assert len(listed) == len(lines)
    assert listed["dyck-K-depth-D"]["class"] == "regular"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give one language"),
        (["parity", "--regex", "a*"], "Give one language"),
        (["partiy"], "Did you mean 'parity'"),
        (["dyck-0"], "K must be from 1 to 100"),
        (["dyck-2-depth-0"], "a depth at least 1"),
        (["parity", "--alphabet", "ab"], "has its own tokens"),
        (["anbncn", "--max-length", 9], "only 3 turned out True"),
        (["dyck-100", "--examples", 20], "No training input has"),
        (["parity", "--examples", 500_000, "--max-length", 500], "too much data"),
        (["missing.cfg"], "No file missing.cfg"),
    ],
)
def test_bad_requests_are_refused_and_leave_nothing(cli, tmp_path, arguments, message):
    assert message in cli("train", "language", *arguments, status=2).err
    assert not list(tmp_path.rglob("run.json"))
