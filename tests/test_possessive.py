import json
from dataclasses import replace

import numpy as np
import pytest

import probe
from probe import Possessive, ProbeError
from probe.tasks.typed import Tokenizer


def sizes(**settings):
    return [len(split) for split in Possessive(**settings).build(0)[1].values()]


def meaning(universe, words):
    """By the grammar's own recursion, with 's binding tighter than of."""
    if words[0] == "the":
        return universe.relations[words[1]][meaning(universe, words[3:])]
    if len(words) > 1:
        return universe.relations[words[-1]][meaning(universe, words[:-2])]
    return universe.names.index(words[0])


def test_split_sizes_are_the_papers():
    assert [sizes(complexity=c) for c in range(3, 8)] == [
        [71, 7, 6], [288, 28, 24], [1159, 112, 93], [4640, 451, 369], [18567, 1802, 1475]
    ]  # fmt: skip
    by_share = [sizes(share=share)[::2] for share in (0, 0.2, 0.4, 0.6, 0.8)]
    assert by_share == [[20, 29], [32, 24], [45, 18], [58, 12], [71, 6]]
    assert [sizes(complexity=c, train_up_to=3)[::2] for c in (4, 5)] == [[84, 116], [84, 576]]
    assert [sizes(complexity=c, share=0)[2] for c in (4, 5)] == [116, 461]


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("branching", ["left", "right", "mixed"])
def test_targets_machine_and_variables_agree_with_the_grammar(branching, reverse):
    task, splits = Possessive(branching=branching, reverse=reverse, complexity=4).build(3)
    examples = [example for split in splits.values() for example in split]
    assert len({example.input for example in examples}) == 340
    names = task.universe.names
    for example in examples:
        expected = names[meaning(task.universe, example.input[:: -1 if reverse else 1])]
        variables = task.variables(example.input)
        (name,) = set(example.input) & set(names)
        assert (
            example.target
            == (expected,)
            == (task.machine.answer(task.grammar.parse(example.input)),)
        )
        assert variables["referent"][-1] == expected
        assert variables["function"][-1].split("/")[names.index(name)] == expected


def test_universes_and_their_machines():
    group_sizes = set()
    for seed in range(30):
        task, _ = Possessive(branching="right").build(seed)
        friend, enemy, parent, child = (
            np.array(task.universe.relations[r]) for r in ("friend", "enemy", "parent", "child")
        )
        assert all(
            (pairing[pairing] == range(4)).all() and (pairing != range(4)).all()
            for pairing in (friend, enemy)
        )
        assert (parent[child] == range(4)).all() and (parent[parent] != range(4)).all()
        assert len(task.machine) == 4 + task.universe.group_size()
        group_sizes.add(task.universe.group_size())
    assert group_sizes == {4, 8}
    assert len(Possessive(people=12, relations=2).build(0)[0].machine) == 13


def test_each_seed_draws_its_own_split_unless_told_otherwise():
    def test_inputs(seed, **settings):
        return [example.input for example in Possessive(**settings).build(seed)[1]["test"]]

    assert test_inputs(0) != test_inputs(1)
    assert test_inputs(0, split_seed=7) == test_inputs(1, split_seed=7)


@pytest.mark.parametrize(
    ("name", "epochs"),
    [
        ("gentle", [0, 6, 16, 26, 36]),
        ("slow", [0, 11, 31, 51, 71]),
        ("steep", [0, 6, 16, 20, 20]),
        ("none", [0] * 5),
    ],
)
def test_curricula_follow_the_authors_code(name, epochs):
    task = Possessive(complexity=5, curriculum=name, people=2, relations=2)
    for branching in ("left", "right", "mixed"):
        assert entry_epochs(replace(task, branching=branching)) == epochs
    assert entry_epochs(replace(task, curriculum_counts="tokens")) == epochs


def entry_epochs(task):
    task, splits = task.build(0)
    levels = [
        {task.complexity_of(each.input) for each in task.admitted(splits["train"], epoch)}
        for epoch in range(72)
    ]
    return [next(e for e, seen in enumerate(levels) if c in seen) for c in range(1, 6)]


def test_counting_tokens_holds_right_branching_back():
    task = Possessive("right", 5, curriculum_counts="tokens")
    assert entry_epochs(task) == [0, 11, 26, 41, 56]
    assert task.admits(3, 26) and not task.admits(3, 25)


@pytest.mark.parametrize(("counts", "seen", "version"), [("words", 2, 1), ("tokens", 1, 2)])
def test_a_run_keeps_what_its_curriculum_counts(counts, seen, version):
    task = Possessive("right", curriculum_counts=counts)
    run = probe.load(probe.train(task, hidden=4, epochs=8, recipe="fast", record=False).path)
    assert run.task.curriculum_counts == counts and run.history["complexity"].max() == seen
    assert json.loads((run.path / "run.json").read_text())["format_version"] == version


def test_counting_tokens_admits_mixed_phrases_by_their_own_length():
    task, splits = Possessive("mixed", 3, curriculum_counts="tokens").build(0)
    for epoch, lengths in {6: {1, 3}, 11: {1, 3, 4}, 21: {1, 3, 4, 5, 6}}.items():
        assert {len(each.input) for each in task.admitted(splits["train"], epoch)} == lengths


@pytest.mark.parametrize("text", ["Ann's child", "ann’s CHILD.", " Ann 's  child ", "ANN'S child?"])
def test_phrases_as_people_type_them(text):
    assert Tokenizer(["Ann", "'s", "child"])(text) == ("Ann", "'s", "child")


def test_a_word_in_the_vocabulary_is_never_repaired():
    assert Tokenizer(["a", "A", "a.", "it's"])("A a a. it's") == ("A", "a", "a.", "it's")
    assert Tokenizer(["0", "1"])("011 0") == ("0", "1", "1", "0")
    with pytest.raises(ProbeError, match="Unknown word 'Zoe'"):
        Tokenizer(["Ann", "'s", "child"])("Zoe's child")
