"""Whole documents: one analysis of some runs, or every analysis that applies to them."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

import pandas as pd

from probe.analysis import ANALYSES
from probe.analysis.driver.chapter import Measured, Progress, applicable, chapter_of, measure_runs
from probe.analysis.driver.groups import check_comparable, epochs_differ, grouped
from probe.analysis.driver.over_training.chapter import at_every_epoch, chapter_over_training
from probe.analysis.driver.overview import Overview
from probe.analysis.driver.provenance import provenance
from probe.analysis.tools.naming import AnyAnalysis, known_analyses, load_analysis
from probe.analysis.tools.sharing import sharing
from probe.errors import NotApplicable, ProbeError, listing, log
from probe.results.document import Chapter, Document
from probe.results.parts import Section, Table
from probe.results.statistics import Estimate, counted
from probe.runs.manifest import library_versions
from probe.runs.run import Run
from probe.settings import deal


def one_analysis(
    analysis: AnyAnalysis,
    runs: Sequence[Run],
    options: Mapping[str, Any],
    details: int,
    command: str,
    progress: Progress | None = None,
    every_epoch: bool = False,
) -> Document:
    name, kind = analysis.name, analysis.options
    asked = at_every_epoch(runs) if every_epoch else runs
    measured = measure_runs(analysis, asked, kind(**deal(options, kind)[0]), progress)
    if not measured.measures:
        others = [other for other in applicable(runs[0]) if other != name]
        raise NotApplicable(
            f"{name} does not apply to {runs[0].name}: {measured.refusals[asked[0]]}. "
            f"Analyses that do: {listing(others) or 'none'}."
        )
    chapter = (chapter_over_training if every_epoch else chapter_of)(measured, details)
    return _document(chapter.title, runs, [chapter], command, every_epoch=every_epoch)


def every_analysis(
    runs: Sequence[Run],
    compare: str | None,
    details: int,
    command: str,
    progress: Progress | None = None,
    every_epoch: bool = False,
) -> Document:
    setting = compare and compare.lstrip("-").replace("-", "_")
    if setting and every_epoch:
        raise ProbeError("Conditions are compared at one epoch. Give its number, or none.")
    if setting:
        check_comparable(runs, setting)  # a mistake here should not wait for the analyses
    if every_epoch:
        asked = at_every_epoch(runs)
        chapters, _, skipped = _each_analysis(asked, chapter_over_training, details, progress)
        return _document("When did the network learn?", runs, chapters, command, skipped, True)
    accuracy = accuracy_overview(runs)
    chapters, overviews, skipped = _each_analysis(runs, chapter_of, details, progress)
    chapters.insert(0, _accuracy_chapter(runs, accuracy))
    if setting:
        chapters.insert(0, _comparison({"accuracy": accuracy} | overviews, setting))
    return _document("What did the network learn?", runs, chapters, command, skipped)


@sharing()
def _each_analysis(
    runs: Sequence[Run],
    present: Callable[[Measured, int], Chapter],
    details: int,
    progress: Progress | None,
) -> tuple[list[Chapter], dict[str, Overview], dict[str, str]]:
    """The chapters and overviews of those that apply, and why the others were skipped."""
    chapters, overviews, skipped = [], {}, {}
    for name in known_analyses():
        try:
            analysis = load_analysis(name)
            measured = measure_runs(analysis, runs, analysis.options(), progress)
            if measured.measures:
                chapters.append(present(measured, details))
                overviews[name] = measured.overview
            else:
                skipped[name] = "; ".join(dict.fromkeys(measured.refusals.values()))
        except ProbeError as error:
            if name in ANALYSES:
                raise
            log.warning(error)  # a broken plugin must not take the other chapters with it
            skipped[name] = str(error).rstrip(".")
    return chapters, overviews, skipped


def accuracy_overview(runs: Sequence[Run]) -> Overview:
    summaries = {
        # The stored scores are those of the final weights.
        run: {"accuracy": run.accuracy, "scores": run.manifest.scores if run.epoch is None else {}}
        for run in runs
    }
    return Overview(summaries, {"accuracy.*": "* accuracy", "scores.*": "*"})


def _accuracy_chapter(runs: Sequence[Run], overview: Overview) -> Chapter:
    findings = []
    for label, group in grouped(runs).items():
        scores = [
            f"{split} {Estimate.of_scores(run.accuracy[split] for run in group)}"
            if len(group) > 1
            else f"{split} {right} of {size}"
            for split, (right, size) in group[0].counts.items()
            if all(split in run.accuracy for run in group)
        ]
        if not group[0].counts:  # a language model has no right answers
            scores = [
                f"{name.replace('_', ' ')} {fmean(run.manifest.scores[name] for run in group):.2f}"
                for name in group[0].manifest.scores
            ]
            scores[-1] += " bits a token"
        findings.append(f"{label}: {', '.join(scores)}.")
    parts = [*([overview.group_table()] if len(runs) > 1 else []), overview.run_table()]
    method = "An answer was counted right only if every token was."
    sections = [Section("Accuracy", "", parts)]
    return Chapter(
        "accuracy", "How often is it right?", findings, sections, method, groups=overview.groups()
    )


def _comparison(overviews: Mapping[str, Overview], setting: str) -> Chapter:
    rows: list[dict[str, Any]] = [
        {"analysis": name} | row
        for name, overview in overviews.items()
        for row in overview.differences(setting)
    ]
    estimates = [Estimate(row["mean"], row["low"], row["high"], row["n"]) for row in rows]
    findings = [
        f"{row['condition']} minus {row['baseline']}, in {row['measure']}: {estimate}, "
        f"{_compared(row)}."
        for row, estimate in zip(rows, estimates, strict=True)
        if row["measure"] in ("test accuracy", "withheld accuracy")
    ]
    frame = pd.DataFrame(rows).reindex(
        columns=["analysis", "measure", "baseline", "condition", "n"]
    )
    frame = frame.assign(difference=list(map(str, estimates)), compared=list(map(_compared, rows)))
    frame = frame.rename(columns={"n": "seeds"})
    caption = "Condition minus baseline. Intervals are not corrected for the number of rows."
    table = Table(
        "differences", f"The effect of {setting}", caption, frame.rename(columns=str.capitalize)
    )
    method = (
        "Conditions were compared by the mean difference between runs of the same seed, with a "
        "95% t interval; where fewer than two seeds were shared, or a condition had several runs "
        "of one seed, by the difference of the means of all runs, with Welch's interval."
    )
    title = f"What difference does {setting} make?"
    return Chapter("comparison", title, findings, [Section("", "", [table])], method, groups=rows)


def _compared(row: Mapping[str, Any]) -> str:
    if row["paired"]:
        return f"over {counted(row['n'], 'seed')}"
    return f"over {counted(row['condition_runs'], 'run')} against {row['baseline_runs']}, unpaired"


def _document(
    title: str,
    runs: Sequence[Run],
    chapters: Sequence[Chapter],
    command: str,
    skipped: Mapping[str, str] | None = None,
    every_epoch: bool = False,
) -> Document:
    cited = [run.task.citation for run in runs]
    cited += [work for chapter in chapters for work in chapter.references]
    subject = f"{counted(len(runs), 'run')} of {listing(grouped(runs), 4)}"
    if len(runs) == 1:
        subject = f"{runs[0].name}: {runs[0].label}, seed {runs[0].seed}"
    if every_epoch:
        subject += ", over training"
    elif runs[0].epoch is not None and not epochs_differ(runs):
        subject += f", after epoch {runs[0].epoch}"
    return Document(
        title,
        subject,
        chapters,
        command,
        library_versions("scikit-learn", "captum", "aalpy"),
        provenance(runs, every_epoch),
        sorted(set(filter(None, cited))),
        list(dict.fromkeys(run.manifest.command for run in runs if run.manifest.command)),
        skipped or {},
    )
