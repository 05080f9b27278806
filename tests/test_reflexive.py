import pytest

from probe import ProbeError, Reflexive
from probe.tasks.sentences import Sentence

USUAL = ("train", "dev", "test")


@pytest.mark.parametrize(
    ("settings", "scored"),
    [
        ({"experiment": "1"}, {"withheld": 7, "reflexive": 7}),
        ({"experiment": "2"}, {"withheld": 14, "reflexive": 7}),
        ({"experiment": "3"}, {"withheld": 28, "reflexive": 14}),
        ({"experiment": "3", "withhold": 14}, {"withheld": 196, "reflexive": 98}),
        ({"experiment": "3", "withhold": 6, "gender": "male"}, {"withheld": 84, "reflexive": 42}),
        ({"experiment": "4a"}, {"withheld": 189, "reflexive": 7, "subject-transitive": 189}),
        (
            {"experiment": "4b"},
            {"withheld": 197, "reflexive": 7, "subject-transitive": 189, "subject-intransitive": 8},
        ),
        ({"experiment": "5a"}, {"withheld": 189, "reflexive": 7, "object": 182}),
        (
            {"experiment": "5b"},
            {"withheld": 197, "reflexive": 7, "object": 182, "subject-intransitive": 8},
        ),
    ],
)
def test_sets_have_their_sizes_and_nothing_withheld_is_seen(settings, scored):
    _, splits = Reflexive(**settings).build(0)
    assert {name: len(split) for name, split in splits.items() if name not in USUAL} == scored
    seen = [example.input for name in USUAL for example in splits[name]]
    assert len(set(seen)) == len(seen) == 5122 - scored["withheld"]
    assert len(splits["train"]) == int(0.8 * len(seen))
    assert not set(seen) & {example.input for name in scored for example in splits[name]}


@pytest.mark.parametrize(
    ("sentence", "form"),
    [
        ("alice sees herself", "see ( alice , alice )"),
        ("alice flies", "fly ( alice )"),
        ("bob dislikes zelda", "dislike ( bob , zelda )"),
        ("alice near claire sees herself", "see ( alice , alice )"),
        ("near claire alice sees herself", "see ( alice , alice )"),
        ("alice sees himself", ""),
    ],
)
def test_logical_forms(sentence, form):
    assert " ".join(Reflexive().answer(tuple(sentence.split()))) == form


@pytest.mark.parametrize("distractor", ["after", "fronted", "both", "ambiguous"])
def test_distractors_leak_nothing(distractor):
    _, splits = Reflexive(distractor=distractor).build(0)
    seen = {Sentence.parse(example.input) for name in USUAL for example in splits[name]}
    assert any(each.distractor for each in seen)
    assert any(each.distractor and each.is_reflexive for each in seen) == (
        distractor != "ambiguous"
    )
    assert not any(each.subject == "alice" and each.object in ("alice", "herself") for each in seen)
    assert not seen & {Sentence.parse(example.input) for example in splits["distractor"]}


@pytest.mark.parametrize(
    ("pick", "expected"),
    [
        (lambda names, subject: subject, [1, 0.5, 0.5]),
        (lambda names, _: names[0], [0.5, 1, 0]),
        (lambda names, _: names[1], [0.5, 0, 1]),
    ],
)
def test_the_ambiguous_split_tells_the_three_rules_apart(pick, expected):
    task, splits = Reflexive(distractor="ambiguous").build(0)
    outputs = {
        e.input: (*e.target[:4], pick([w for w in e.input if w in task.names], e.target[2]), ")")
        for e in splits["distractor"]
    }
    assert list(task.scores(splits, outputs, []).values()) == expected


def test_time_to_learn_runs_from_any_antecedent_to_the_last_withheld_one():
    task, splits = Reflexive(experiment="3").build(0)
    perfect_at = {"bob": [2], "alice": [4], "claire": [7, 8]}
    history = [
        {"epoch": epoch}
        | {f"antecedent:{n}": float(epoch in perfect_at.get(n, [])) for n in task.names}
        for epoch in range(1, 9)
    ]
    assert task.scores(splits, {}, history) == {"time_to_learn": 5}
    assert task.scores(splits, {}, history[:6]) == {}


def test_some_antecedent_must_be_left_to_train_on():
    with pytest.raises(ProbeError, match="Cannot withhold 15 of 15"):
        Reflexive(experiment="3", withhold=15)
