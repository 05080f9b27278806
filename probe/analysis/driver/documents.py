"""Whole documents: one analysis of some runs, or every analysis that applies to them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from probe.analysis import ANALYSES
from probe.analysis.driver.accuracy import accuracy_chapter, accuracy_overview
from probe.analysis.driver.chapter import chapter_of, warnings_about
from probe.analysis.driver.comparison import check_comparable, comparison_chapter
from probe.analysis.driver.groups import epochs_differ, grouped
from probe.analysis.driver.inquiry import Inquiry
from probe.analysis.driver.measuring import Measured, Progress, measure_runs
from probe.analysis.driver.over_training.chapter import at_every_epoch, chapter_over_training
from probe.analysis.driver.overview import Overview
from probe.analysis.driver.provenance import provenance
from probe.analysis.driver.reproducing import as_asked, reproduction
from probe.analysis.tools.naming import AnyAnalysis, known_analyses, load_analysis
from probe.analysis.tools.sharing import sharing
from probe.errors import NotApplicable, ProbeError, listing, log
from probe.results.document import Chapter, Document
from probe.results.wording import counted
from probe.runs.manifest import library_versions
from probe.runs.run import Run


def document_on_runs(
    inquiry: Inquiry, runs: Sequence[Run], progress: Progress | None = None
) -> Document:
    if inquiry.analysis:
        return _one_analysis(inquiry, inquiry.analysis, runs, progress)
    if inquiry.every_epoch:
        return _every_analysis_over_training(inquiry, runs, progress)
    return _every_analysis(inquiry, runs, progress)


def _one_analysis(
    inquiry: Inquiry, analysis: AnyAnalysis, runs: Sequence[Run], progress: Progress | None
) -> Document:
    asked = at_every_epoch(runs) if inquiry.every_epoch else runs
    measured = measure_runs(analysis, asked, inquiry.checked_options(), progress)
    if not measured.measures:
        raise NotApplicable(
            f"{analysis.name} does not apply to {runs[0].name}: {measured.refusals[asked[0]]}. "
            f"{_others_to_try(analysis.name, runs[0])}"
        )
    present = chapter_over_training if inquiry.every_epoch else chapter_of
    chapter = present(measured, inquiry.details)
    return _document(chapter.title, inquiry, runs, [chapter], {})


def _others_to_try(name: str, run: Run) -> str:
    """It is no promise: only by measuring does an analysis find, say, that it has too few pairs."""
    others = [o for o in known_analyses() if o != name and not load_analysis(o).objection(run)]
    if not others:
        return "Nor does any other analysis."
    return f"Others to try: {listing(others)}. `probe report` gives all that apply."


def _every_analysis(inquiry: Inquiry, runs: Sequence[Run], progress: Progress | None) -> Document:
    setting = inquiry.compare and inquiry.compare.lstrip("-").replace("-", "_")
    if setting:
        check_comparable(runs, setting)  # a mistake here should not wait for the analyses
    accuracy = accuracy_overview(runs)
    chapters, overviews, skipped = _each_analysis(runs, chapter_of, inquiry.details, progress)
    chapters.insert(0, accuracy_chapter(runs, accuracy))
    if setting:
        chapters.insert(0, comparison_chapter(runs, {"accuracy": accuracy} | overviews, setting))
    document = _document("What did the network learn?", inquiry, runs, chapters, skipped)
    return replace(document, warnings=warnings_about(runs))


def _every_analysis_over_training(
    inquiry: Inquiry, runs: Sequence[Run], progress: Progress | None
) -> Document:
    if inquiry.compare:
        raise ProbeError("Conditions are compared at one epoch. Give its number, or none.")
    asked = at_every_epoch(runs)
    chapters, _, skipped = _each_analysis(asked, chapter_over_training, inquiry.details, progress)
    return _document("When did the network learn?", inquiry, runs, chapters, skipped)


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


def _document(
    title: str,
    inquiry: Inquiry,
    runs: Sequence[Run],
    chapters: Sequence[Chapter],
    skipped: Mapping[str, str],
) -> Document:
    cited = [run.task.citation for run in runs]
    cited += [work for chapter in chapters for work in chapter.references]
    return Document(
        title=title,
        subject=_subject(runs, inquiry.every_epoch),
        chapters=chapters,
        command=as_asked(inquiry, runs),
        versions=library_versions("scikit-learn", "captum", "aalpy"),
        provenance=provenance(runs, inquiry.every_epoch),
        references=sorted(set(filter(None, cited))),
        reproduction=reproduction(inquiry, runs),
        skipped=skipped,
    )


def _subject(runs: Sequence[Run], every_epoch: bool) -> str:
    first = runs[0]
    subject = f"{counted(len(runs), 'run')} of {listing(grouped(runs), 4)}"
    if len(runs) == 1:
        subject = f"{first.name}: {first.label}, seed {first.seed}"
    if every_epoch:
        return f"{subject}, over training"
    if first.epoch is not None and not epochs_differ(runs):
        return f"{subject}, after epoch {first.epoch}"
    return subject
