"""`run.json`: new fields, old readers, and values of the wrong type."""

import copy
import json
import shutil
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import pytest

import probe
from probe import ProbeError
from probe.models.architecture import Vocabulary
from probe.runs.manifest import Manifest

STORED = Path(__file__).with_name("format-1")
TASKS = ["possessive", "reflexive", "automaton", "data"]


def stored(task):
    return json.loads((STORED / task / "run.json").read_text(encoding="utf-8"))


def read(data, kind=Manifest):
    Path("run.json").write_text(json.dumps(data))
    return kind.read(Path())


def written(manifest):
    manifest.write(Path())
    return json.loads(Path("run.json").read_text(encoding="utf-8"))


def places(data, place=()):
    """Every value and its place, but only the first item of a list."""
    yield place, data
    if isinstance(data, dict | list):
        for step, inner in data.items() if isinstance(data, dict) else enumerate(data[:1]):
            yield from places(inner, (*place, step))


def with_value(data, place, value):
    inner = data = copy.deepcopy(data)
    for step in place[:-1]:
        inner = inner[step]
    inner[place[-1]] = value
    return data


@pytest.mark.parametrize("task", TASKS)
def test_a_wrong_type_anywhere_is_named(task):
    data = stored(task)
    for place, value in list(places(data))[1:]:
        name = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in place)[1:]
        wrong = [7] if isinstance(value, str | list | dict) else ["3"] * (value is not None)
        for other in [*wrong, True if isinstance(value, list) else [[]]]:
            with pytest.raises(ProbeError) as refusal:
                read(with_value(data, place, other))
            assert f"run.json is damaged ({name} should be" in str(refusal.value)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("finished",), "yesterday", "finished is not valid"),
        (("counts", "test"), [0, 0], "counts.test should be"),
        (("model", "hidden"), 0, "hidden must be at least 1"),
        (("model", "colour"), "red", "model.colour is not a known key"),
        (("vocabulary",), {}, "vocabulary.inputs is missing"),
        (("task", "name"), "chess", "Unknown task 'chess'"),
        (("task", "definition", "outputs"), [], "task.definition is not valid"),
    ],
)
def test_a_wrong_value_is_named(place, value, message):
    with pytest.raises(ProbeError, match=message):
        read(with_value(stored("automaton"), place, value))


@pytest.mark.parametrize(("depth", "place"), [(50, "warnings[0]"), (100_000, "line 1 column")])
def test_one_bad_run_does_not_stop_the_list(depth, place, cli):
    for name in ("good", "deep"):
        shutil.copytree(STORED / "data", f"checkpoints/{name}")
    text = json.dumps(stored("data") | {"warnings": "HERE"})
    Path("checkpoints/deep/run.json").write_text(text.replace('"HERE"', "[" * depth + "]" * depth))
    Path("checkpoints/odd/run.json").mkdir(parents=True)
    reply = cli("runs", "--json")
    assert [row["name"] for row in reply.json["runs"]] == ["good"] and place in reply.err


@pytest.mark.parametrize("task", TASKS)
def test_an_ordinary_run_is_written_as_format_1_has_it(task):
    before = stored(task)
    after = written(read(before))
    assert {key: after[key] for key in before if key != "recipe"} == {
        key: value for key, value in before.items() if key != "recipe"
    }
    assert before["recipe"].items() <= after["recipe"].items()


@dataclass(frozen=True)
class LaterVocabulary(Vocabulary):
    spare: str | None = None


@dataclass(frozen=True)
class LaterManifest(Manifest):
    vocabulary: LaterVocabulary
    remarks: list[str] = field(default_factory=list)


def test_a_new_field_takes_its_default_and_makes_format_2_only_when_used():
    manifest = read(stored("data"), LaterManifest)
    assert manifest.remarks == [] and manifest.vocabulary.spare is None
    assert written(manifest) == written(read(stored("data")))
    spare = LaterVocabulary(**asdict(manifest.vocabulary) | {"spare": "<pad>"})
    for changed in (replace(manifest, remarks=["new"]), replace(manifest, vocabulary=spare)):
        assert written(changed)["format_version"] == 2
        assert LaterManifest.read(Path()) == changed


def test_a_recipe_that_lacks_a_setting_is_in_the_same_condition():
    data = stored("data")
    whole = read(data)
    del data["recipe"]["min_gain"]
    assert read(data).condition == whole.condition


def test_a_score_that_counts_stays_a_whole_number():
    scores = read(stored("reflexive") | {"scores": {"epochs": 2, "share": 1.0}}).scores
    assert list(map(type, scores.values())) == [int, float]
    with pytest.raises(ProbeError, match=r"scores\.epochs should be"):
        read(stored("reflexive") | {"scores": {"epochs": "2"}})


def test_a_language_model_at_an_epoch_has_that_epochs_surprisals_and_no_accuracy():
    settings = {"objective": "next-token", "examples": 50, "hidden": 4, "keep": "last"}
    run = probe.train("parity", epochs=2, record_every=1, **settings)
    assert run.at(1).accuracy == run.accuracy == {}
    assert run.at(2).scores == pytest.approx(run.scores)
    assert run.at(1).scores["train_surprisal"] > run.scores["train_surprisal"]
