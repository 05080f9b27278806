"""Every number in a finding is one that the JSON has, written as the tables write it."""

import re
import shutil
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import handbuilt
import pytest

import probe
from probe.analysis import ANALYSES
from probe.analysis.driver.comparison import comparison_chapter
from probe.analysis.driver.overview import Overview
from probe.results.document import flattened
from probe.results.rounding import decimal, percent

NUMBER = re.compile(r"(?<![\w./])-?\d+(?:,\d{3})*(?:\.\d+)?(?:e-\d+)?%?(?!\w)")
NO_FIGURE = re.compile(r"“[^”]*”|`[^`]*`|95% interval")
BINDING = ["map", "subspace", "erasure"]
SHORT_SEARCH = {"max_length": 20, "walks": 20}


def leaves(data):
    """Every value, and the size of every list and of every set of named records."""
    if isinstance(data, list):
        return [len(data), *(leaf for each in data for leaf in leaves(each))]
    if not isinstance(data, Mapping):
        return [data]
    if data.get("low") is not None:  # an interval that is cut at 0 or 1 has a whole number there
        data = {**data, "low": float(data["low"]), "high": float(data["high"])}
    values = [value for key, value in data.items() if key != "seconds"]
    size, *found = leaves(values)
    return [size, *found] if all(isinstance(each, Mapping) for each in values) else found


def spellings(value):
    if isinstance(value, float):
        return {decimal(value), percent(value), f"{value:g}"}
    return {str(value), f"{value:,}"} if type(value) is int else set()


def strays(sentence, data):
    """The numbers in a sentence that `data` does not have."""
    values = leaves(data)
    texts = {value for value in values if isinstance(value, str)}
    for text in sorted(texts, key=len, reverse=True):
        if " " in text:  # such as a reason, which is given whole
            sentence = sentence.replace(text, "")
    known = texts.union(*map(spellings, values))
    return [each for each in NUMBER.findall(NO_FIGURE.sub("", sentence)) if each not in known]


def over_runs(result):
    """The runs' and the group's figures, and how many runs have each value and do not."""
    (group,) = result.groups
    pairs = Counter((k, str(value)) for row in result.runs for k, value in flattened(row).items())
    tallies = [[count, group["n"] - count] for count in set(pairs.values())]
    return [result.runs, group["measures"], group["seeds"], tallies]


def as_two_seeds(run):
    copy = shutil.copytree(run.path, run.path.with_name("1"))
    replace(run.manifest, seed=1).write(copy)
    return [run, probe.load(copy)]


@pytest.fixture(scope="module")
def possessives(exact, leaky, tmp_path_factory):
    return [exact, leaky, handbuilt.exact(tmp_path_factory.mktemp("leakier"), leak=0.25, seed=1)]


@pytest.fixture(scope="module")
def constants(tmp_path_factory):
    return [handbuilt.constant(tmp_path_factory.mktemp(name), name) for name in ("Ann", "Bill")]


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    return as_two_seeds(handbuilt.merged_classes(tmp_path_factory.mktemp("merged") / "0"))


@pytest.fixture(scope="module")
def pointers(pointer, tmp_path_factory):
    return [pointer, handbuilt.pointer(tmp_path_factory.mktemp("blunt"), sharpness=0.08)]


@pytest.fixture(scope="module")
def twin_pointers(tmp_path_factory):
    return as_two_seeds(handbuilt.pointer(tmp_path_factory.mktemp("twins") / "0"))


@pytest.fixture(scope="module")
def counters(tmp_path_factory):
    task = probe.Automaton("dyck-1", max_length=10, examples=300)
    return as_two_seeds(handbuilt.counter(tmp_path_factory.mktemp("counters") / "0", task))


@pytest.fixture(scope="module")
def transformers():
    settings = {"cell": "transformer", "hidden": 8, "epochs": 2, "save": False}
    return [probe.train("tomita-4", examples=100, max_length=6, seed=s, **settings) for s in (0, 1)]


CASES = [
    ("fsa", "possessives", SHORT_SEARCH),
    ("fsa", "constants", SHORT_SEARCH | {"proof_budget": 0}),
    ("dynamics", "possessives", {"max_length": 20, "loops": 10}),
    ("memory", "counters", {"max_depth": 12}),
    ("failure", "possessives", {}),
    ("failure", "merged", {}),
    ("failure", "pointers", {}),
    ("diagnostic", "possessives", {"variable": "referent"}),
    ("geometry", "possessives", {}),
    ("geometry", "pointers", {"sample": 300}),
    ("intervention", "possessives", {"pairs": 60}),
    ("intervention", "twin_pointers", {"method": BINDING, "site": "hidden", "position": 0}),
    ("attention", "pointers", {}),
    ("attention", "transformers", {}),
    ("attribution", "possessives", {"budget": 20_000}),
]


def test_no_built_in_analysis_is_left_out():
    assert {name for name, _, _ in CASES} == set(ANALYSES)


@pytest.mark.parametrize(("name", "runs", "options"), CASES, ids=[f"{c[0]}-{c[1]}" for c in CASES])
def test_every_number_of_a_finding_is_in_the_json(name, runs, options, request, monkeypatch):
    monkeypatch.setattr("probe.analysis.intervention.subspace.search.UPDATES", 2)
    result = probe.analyze(name, request.getfixturevalue(runs), **options)
    (chapter,), (headline,) = result._document.chapters, result.findings
    measured = [row for row in result.runs if row["status"] == "ok"]
    checks = [(s.finding, row) for s, row in zip(chapter.sections[1:], measured, strict=True)]
    checks.append((headline, over_runs(result)))
    assert len(measured) > 1 and NUMBER.search(headline)
    assert not {sentence: found for sentence, data in checks if (found := strays(sentence, data))}


def test_the_check_notices_a_number_that_is_off_or_rounded_another_way():
    data = {"fit": 0.925, "sizes": [1200, 7], "reason": "it has 3 layers"}
    assert not strays("Of 1,200 in 2 sets, 93% or 0.93 fit “a 5 b”, as it has 3 layers.", data)
    wrong = ["92%", "0.92", "0.925001", "92.6%", "-0.93", "8", "3"]
    assert strays(f"They are {' and '.join(wrong)}.", data) == wrong


def test_fsa_opens_with_what_was_found_and_the_witness(possessives):
    result = probe.analyze("fsa", possessives, details=0, **SHORT_SEARCH)
    (headline,), (group,) = result.findings, result.groups
    assert [row["verdict"] for row in result.runs] == ["holds", "drifts", "drifts"]
    solving = sum(row["solves_task"] for row in result.runs)
    witness, reach = result.runs[2]["witness"], group["measures"]["next_length_agreement"]
    latest = max(row["decay_length"] or 0 for row in result.runs)
    for said in (
        f"{solving} of 3 networks learned the task's machine",
        "For 1 of the 3 a small machine holds",
        "2 of the 3 drift",
        f"On “{witness['input']}” the network says {witness['network']} and the machine says "
        f"{witness['automaton']}: the network is wrong.",
        "from seed 1,",
        f"In 2 of the 3, agreement has fallen below 90% by a length of {latest}.",
        f"agree {percent(reach['mean'])} of the time (95% interval: {percent(reach['low'])} to",
    ):
        assert said in headline
    (row,) = result.tables["groups"].to_dict("records")
    assert " ".join(row["Verdict"].split()) == "drifts (2 runs), holds (1 run)"
    assert (row["Proved"], row["Matches task"]) == ("no", "yes")
    assert row["One move further"].startswith(f"{decimal(reach['mean'])} [")
    assert row["One move further"].endswith("; 1.00 in 2 of 3 runs")
    page = result.save("out").read_text()
    assert "“drifts”: a small machine fits" in page and "“not-found”" not in page


def test_many_conditions_are_each_told_briefly(possessives, constants, two_conditions):
    runs = [*possessives, *constants, *two_conditions[:2]]
    result = probe.analyze("fsa", runs, details=0, proof_budget=0, **SHORT_SEARCH)
    assert len(result.findings) == 3 and max(map(len, result.findings)) < 300
    assert "Of the 3, 2 mostly followed a small machine but left it" in result.findings[0]
    assert "0 of 2 networks learned" in result.findings[1] and "trivial" in result.findings[1]


def test_a_reports_accuracy_is_the_jsons(constants, monkeypatch):
    monkeypatch.setattr("probe.analysis.tools.naming.ANALYSES", {})
    one = probe.report(constants[0])
    right, size = constants[0].counts["train"]
    assert right < size and f"right on {right} of {size} train inputs" in one.findings[0]
    assert not strays(one.findings[0], one.groups[0]["counts"])
    several = probe.report(constants)
    mean = several.groups[0]["measures"]["accuracy.train"]["mean"]
    assert f"Over 2 runs, the mean accuracy is {decimal(mean)} on train" in several.findings[0]
    assert not strays(several.findings[0], several.groups)


@pytest.fixture(scope="module")
def two_conditions():
    settings = {"hidden": 2, "epochs": 1, "recipe": "fast", "save": False}
    return [probe.train(seed=s, weight_decay=d, **settings) for d in (0, 0.009) for s in range(3)]


@pytest.mark.parametrize(
    ("gains", "answer"),
    [
        ([0.2, 0.25, 0.3], "With weight decay 0.009 in place of 0.0, test accuracy is higher:"),
        ([-0.2, -0.25, -0.3], "test accuracy is lower: the difference is -0.25 (95% interval"),
        ([-0.2, 0.25, 0.4], "cannot tell whether weight decay 0.009 in place of 0.0 changes"),
        ([0, 0, 0], "test accuracy is the same in these runs"),
    ],
)
def test_a_comparison_claims_only_a_planted_effect(gains, answer, two_conditions):
    scores = [0.5] * 3 + [0.5 + gain for gain in gains]
    summaries = {run: {"test": score} for run, score in zip(two_conditions, scores, strict=True)}
    overviews = {"accuracy": Overview(summaries, {"test": "test accuracy"})}
    chapter = comparison_chapter(two_conditions, overviews, "weight_decay")
    (finding,), (row,) = chapter.findings, chapter.groups
    assert answer in finding and not strays(finding.replace("of 0.0", ""), row)


def test_the_interval_of_a_surprisal_is_not_cut_at_one_bit(two_conditions):
    summaries = {
        run: {
            "test_surprisal": value,
            "share": value,
            "score": {"measure": "surprisal", "x": value},
        }
        for run, value in zip(two_conditions, [0.8, 0.9, 0.99], strict=False)
    }
    (group,) = Overview(summaries, {"test_surprisal": "a", "share": "b", "score.x": "c"}).groups()
    assert [each["high"] > 1 for each in group["measures"].values()] == [True, False, True]


def test_a_finding_over_training_has_the_curves_numbers(trained):
    result = probe.analyze("geometry", trained, epoch="all", variable="referent", sample=200)
    (curve,) = result.over_training
    assert " goes from " in result.findings[0]
    assert not strays(result.findings[0], [curve, trained.manifest.training["kept_epoch"]])
