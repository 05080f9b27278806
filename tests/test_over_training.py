"""`--epoch all`, on runs whose measures at each epoch are known."""

import shutil
from pathlib import Path

import handbuilt
import pytest

import probe
from probe import ProbeError
from probe.analysis import ANALYSES, MILESTONES
from probe.errors import NotApplicable


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    """Epochs 4, 8, 12 and 16, or for seed 1 the first three. Complexity 2 comes in at epoch 7."""
    folder, settings = tmp_path_factory.mktemp("seeds"), {"hidden": 4, "record_every": 4}
    runs = [probe.train(seed=s, epochs=16, out=folder / str(s), **settings) for s in (0, 1)]
    shutil.rmtree(folder / "1/epochs/16")
    return runs


def scripted(**series):
    """An analysis that gives these values at the recorded epochs: a list, or one for each seed."""

    def measure(run, options):
        own = {k: v[run.seed] if isinstance(v[0], list) else v for k, v in series.items()}
        found = {key: values[run.epoch // 4 - 1] for key, values in own.items()}
        if "refuse" in found.values():
            raise NotApplicable("it is too soon")
        return found

    return probe.Analysis(measure=measure, name="scripted")


@pytest.fixture
def says(seeds, monkeypatch):
    monkeypatch.setitem(MILESTONES, "scripted", {"done": ("It forms", "it is there")})

    def finding(runs=seeds[0], **series):
        return probe.analyze(scripted(**series), runs, epoch="all").findings[0]

    return finding


def test_it_says_when_the_machine_forms(tmp_path, cli):
    run = handbuilt.exact(tmp_path / "run", leak=0.3)
    other = handbuilt.exact(tmp_path / "other", leak=1.0)
    late = handbuilt.exact(tmp_path / "late", leak=0.1)
    for epoch, source in {2: other, 4: late, 6: late}.items():
        (folder := run.path / "epochs" / str(epoch)).mkdir(parents=True)
        shutil.copy(source.path / "weights.pt", folder)
    quickly = "--max-length", 20, "--walks", 10, "--proof-budget", 0
    data = cli("analyze", "fsa", "run", "--epoch", "all", *quickly, "--json").json
    assert data["findings"][0].startswith("The task's machine forms between epochs 2 and 4")
    assert data["over_training"][0]["measures"]["matches_task"] == [False, True, True]
    assert [row["epoch"] for row in data["runs"]] == [2, 4, 6]
    assert len({Path(row["dot"]).read_text() for row in data["runs"]}) == 2
    assert "--epoch all" in Path(data["report"]).read_text()


def test_curves_are_what_each_epoch_gives_alone_with_the_curriculum_marked(seeds):
    weight = probe.Analysis(
        measure=lambda run, options: {"bias": run.network.readout.bias[0].item()}, name="weight"
    )
    result = probe.analyze(weight, [seeds[0].at(8), *seeds], epoch="all")
    for run, curve in zip(seeds, result.over_training, strict=True):
        alone = [probe.analyze(weight, run, epoch=e).runs[0]["bias"] for e in run.epochs]
        assert (curve["epochs"], curve["measures"]) == (run.epochs, {"bias": alone})
        assert curve["curriculum"] == [{"epoch": 7, "complexity": 2}]
    assert [group["n"] for group in result.groups] == [2, 2, 2, 1]
    (axes,) = result.figures["curves"].axes
    assert [list(line.get_xdata()) for line in axes.lines] == [
        *(r.epochs for r in seeds),
        [6.5] * 2,
    ]


@pytest.mark.parametrize(
    ("done", "sentence"),
    [
        ("0011", "It forms between epochs 8 and 12: it is there at every measured epoch from 12"),
        ("1111", "It forms by epoch 4:"),
        ("0001", "It forms between epochs 12 and 16: it is there at epoch 16, the last"),
        (
            "0101",
            "It forms between epochs 4 and 8: it is there at epochs 8, 16, but not at epoch 12.",
        ),
        ("0110", "it is there at epochs 8, 12, but not at epoch 16."),
        ("0000", "There is no measured epoch at which it is there."),
        ("0r11", "It forms between epochs 4 and 12:"),
        ("rr11", "It forms by epoch 12:"),
    ],
)
def test_a_milestone_is_dated_only_as_far_as_the_epochs_show(says, done, sentence):
    assert sentence in says(done=[{"0": False, "1": True, "r": "refuse"}[each] for each in done])


def test_seeds_that_stop_apart_are_compared_only_where_all_were_measured(says, seeds):
    done = [[False, True, False, True], [False, False, True]]
    finding = says(seeds, done=done, size=[[1.0, 2.0, 5.0, 100.0], [3.0, 4.0, 7.0]])
    assert "It forms in 2 of 2 runs, between epochs 4 and 12: in 1 run, it is there" in finding
    assert "in 1 run, that lapses and comes back" in finding
    assert "2.00 at epoch 4 to 6.00 at epoch 12, with its largest" in finding
    assert "largest change between epochs 8 and 12" in finding


def test_other_measures_are_told_by_their_changes(says):
    assert "“kind” last changes between epochs 8 and 12, from “b” to “a”" in says(kind=[*"abaa"])
    assert "to 1 at epoch 16, by way of 9 at epoch 8," in says(size=[1, 9, 2, 1])
    assert says(size=[1, 1, 1, 1]).startswith("No measure changes")


def test_a_refused_epoch_is_shown_as_such(seeds):
    result = probe.analyze(scripted(size=["refuse", 1, 2, 3]), seeds[0], epoch="all")
    (curve,) = result.over_training
    assert curve["measures"] == {"size": [None, 1, 2, 3]}
    assert curve["skipped"] == [{"epoch": 4, "reason": "it is too soon"}]
    assert "refused 1 of 4 recorded epochs (4): it is too soon" in result.findings[0]
    assert list(result.tables["runs"]["Refused"]) == [True, False, False, False]
    with pytest.raises(NotApplicable, match="too soon"):
        probe.analyze(scripted(size=["refuse"] * 4), seeds[0], epoch="all")


def test_a_report_follows_every_analysis(seeds, monkeypatch, cli):
    quick = {name: ANALYSES[name] for name in ("geometry", "attention")}
    monkeypatch.setattr("probe.analysis.tools.naming.ANALYSES", quick)
    data = cli("report", seeds[1].path, "--epoch", "all", "--json").json
    assert [each["over_training"][0]["epochs"] for each in data["analyses"]] == [[4, 8, 12]]
    assert list(data["skipped"]) == ["attention"]


def test_mistakes_are_named(seeds, exact, cli):
    reply = cli("analyze", "fsa", seeds[0].path, exact.path, "--epoch", "all", status=2)
    assert (
        f"No epochs were recorded for {exact.name}" in reply.err and "--record-every" in reply.err
    )
    assert "nor all" in cli("analyze", "fsa", exact.path, "--epoch", "every", status=2).err
    with pytest.raises(ProbeError, match='a number, or "all"'):
        probe.analyze("fsa", seeds, epoch="every")
    with pytest.raises(ProbeError, match="compared at one epoch"):
        probe.report(seeds, epoch="all", compare="cell")
