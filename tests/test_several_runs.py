"""What a report says of runs that share a seed, are skipped, or are at different epochs."""

import html
from pathlib import Path
from statistics import fmean

import handbuilt
import pytest
from scipy.stats import ttest_ind

import probe
from probe import ProbeError, testing
from probe.results.rounding import decimal
from probe.results.statistics import pair_up

COUNTING = probe.Analysis(name="counting", measure=lambda run, _: {"words": len(run.words)})


@pytest.fixture
def accuracy_only(monkeypatch):
    monkeypatch.setattr("probe.analysis.tools.naming.ANALYSES", {})


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """Two conditions, each with the weights of every epoch."""
    folder, settings = (
        tmp_path_factory.mktemp("kept"),
        {"hidden": 4, "epochs": 2, "record_every": 1},
    )
    return [probe.train(cell=cell, out=folder / cell, **settings) for cell in ("srn", "gru")]


def test_runs_that_share_a_seed_all_count_in_any_order(accuracy_only):
    task = testing.random_machine(3, seed=0)

    def imported(cell, number):
        """As `probe import` leaves them: different weights, and all with seed 0."""
        strategy = testing.random_machine(3, seed=number)
        return testing.network(task, strategy=strategy, cell=cell, examples=200, out=f"run{number}")

    srn, gru = [imported("srn", n) for n in (0, 1, 2)], [imported("gru", n) for n in (3, 4)]
    before, after = ([run.accuracy["test"] for run in runs] for runs in (srn, gru))
    interval = ttest_ind(after, before, equal_var=False).confidence_interval()
    assert len(set(before)) > 1
    for runs in (srn + gru, srn[::-1] + gru[::-1]):
        result = probe.report(runs, compare="cell")
        (row,) = [row for row in result.groups if row.get("measure") == "test accuracy"]
        assert row["mean"] == pytest.approx(fmean(after) - fmean(before))
        assert (row["low"], row["high"]) == pytest.approx(tuple(interval))
        assert result.findings[0].endswith("over 2 runs against 3, unpaired.")


def test_seeds_pair_up_only_if_none_is_repeated():
    assert pair_up([0, 1, 2], [1, 0]) and pair_up([0], [0])
    assert not pair_up([0, 0, 1], [0, 1]) and not pair_up([0], [0, 0])


def test_a_finding_begins_with_the_runs_that_it_leaves_out(kept):
    runs = [handbuilt.exact(Path(f"run{seed}"), seed=seed, states=False) for seed in range(3)]
    picky = probe.Analysis(
        name="picky",
        measure=COUNTING.measure,
        needs=[lambda run: None if run in runs[1:] else "it will not do"],
        headline=lambda found: f"All {len(found)} agree.",
    )
    result = probe.analyze(picky, [*runs, kept[0]])
    assert result.findings == [
        f"{runs[0].label}: 1 of 3 runs skipped: it will not do. For the other 2: All 2 agree.",
        f"{kept[0].label}: 1 of 1 run skipped: it will not do.",
    ]
    assert [group["skipped_runs"] for group in result.groups] == [[str(runs[0].path)]]


@pytest.mark.parametrize("epochs", [(1, 2, None), (None, 1, 1), (2, 1, 2)])
def test_each_run_is_labelled_at_its_own_epoch(kept, epochs, accuracy_only):
    runs = [probe.load(run.path, epoch=n) for run, n in zip([kept[0], *kept], epochs, strict=True)]
    result = probe.report(runs)
    page = html.unescape(html.unescape(result._repr_html_()))
    assert ", after epoch" not in page  # as its subject has it where all are at one epoch
    assert [group["label"] for group in result.groups] == [
        run.label + (f" epoch={run.epoch}" if run.epoch else "") for run in runs
    ]
    assert result.tables["runs"]["Run"].tolist() == [
        run.name + (f"-epoch-{run.epoch}" if run.epoch else "") for run in runs
    ]
    assert [row.get("epoch") for row in probe.analyze(COUNTING, runs).runs] == list(epochs)
    assert set(probe.evaluate(runs)["epoch"].dropna()) == set(epochs) - {None}


def test_an_epoch_is_not_given_the_final_weights_scores(kept, accuracy_only):
    for epoch in (None, 1):
        run = probe.load(kept[0].path, epoch=epoch)
        run.manifest.scores["final"] = 1.0
        assert ("scores.final" in probe.report(run).groups[0]["measures"]) == (epoch is None)


def test_a_language_model_is_told_by_its_surprisal_at_the_epoch_asked_for(accuracy_only):
    settings = {"objective": "next-token", "examples": 60, "epochs": 2, "record_every": 1}
    runs = [probe.train("tomita-4", hidden=hidden, **settings) for hidden in (2, 4)]
    early, late = (probe.report(runs[1], epoch=epoch) for epoch in (1, 2))
    bits = early.groups[0]["measures"]["scores.test_surprisal"]["mean"]
    assert f"{decimal(bits)} on test inputs" in early.findings[0] != late.findings[0]
    assert "test surprisal" in early.tables["runs"]
    compared = probe.report(runs, compare="hidden").findings[0]
    assert "cannot tell whether hidden 4 in place of 2 changes test surprisal" in compared


def test_with_no_details_one_run_still_has_its_finding_and_figures(exact):
    result = probe.analyze("failure", exact, details=0)
    assert result.findings == probe.analyze("failure", exact).findings
    assert list(result.tables) == ["runs"] and not result.figures
    assert result.save("out").exists()
    with pytest.raises(ProbeError, match="from 0, not -1"):
        probe.analyze("failure", exact, details=-1)
