"""Documents about a recording, which has states but no model to put questions to."""

from collections.abc import Mapping, Sequence

from probe.analysis.driver.inquiry import Inquiry
from probe.analysis.driver.reproducing import reproduction_from_recording
from probe.analysis.tools.base import Options
from probe.analysis.tools.naming import AnyAnalysis, known_analyses, load_analysis
from probe.errors import NotApplicable, ProbeError, listing
from probe.models.compute import computing
from probe.recording.alone import Recording
from probe.results.document import Chapter, Document
from probe.results.parts import Section
from probe.results.wording import counted
from probe.runs.manifest import library_versions

NEEDS_THE_MODEL = (
    "it needs the model and its task, and a recording holds only states. `probe.wrap(model, task)` "
    "makes a run, which has both"
)


def document_on_recording(inquiry: Inquiry, recording: Recording) -> Document:
    if inquiry.analysis:
        return _one_analysis(inquiry, inquiry.analysis, recording)
    return _every_analysis(inquiry, recording)


def _one_analysis(inquiry: Inquiry, analysis: AnyAnalysis, recording: Recording) -> Document:
    try:
        chapter = _chapter(analysis, recording, inquiry.checked_options())
    except NotApplicable as refusal:
        others = [name for name in known_analyses() if load_analysis(name).on_recordings]
        hint = "" if analysis.on_recordings else f" Analyses that take one: {listing(others)}."
        raise NotApplicable(
            f"{analysis.name} does not apply to the recording {recording.name}: {refusal}.{hint}"
        ) from refusal
    return _document(chapter.title, inquiry, recording, [chapter], {})


def _every_analysis(inquiry: Inquiry, recording: Recording) -> Document:
    if inquiry.compare:
        raise ProbeError(f"{recording.name} is a recording, which has no settings to compare.")
    chapters, skipped = [], {}
    for name in known_analyses():
        analysis = load_analysis(name)
        try:
            chapters.append(_chapter(analysis, recording, analysis.options()))
        except NotApplicable as refusal:
            skipped[name] = str(refusal)
    if not chapters:
        raise NotApplicable(
            f"No analysis applies to the recording {recording.name}: {skipped['geometry']}."
        )
    return _document("What do the recorded states hold?", inquiry, recording, chapters, skipped)


def _chapter(analysis: AnyAnalysis, recording: Recording, options: Options) -> Chapter:
    if (own := analysis.on_recordings) is None:
        raise NotApplicable(NEEDS_THE_MODEL)
    with computing():
        found = own.measure(recording, options)
    finding, warnings = own.finding(found), recording.warnings
    row = {"run": str(recording.path), "status": "ok"} | analysis.summary(found)
    return Chapter(
        analysis.name,
        analysis.question,
        findings=[finding],
        sections=[Section(recording.name, finding, analysis.parts(found), warnings)],
        method=own.method(found, options),
        references=analysis.works_cited(options),
        runs=[row | {"missing_controls": ["untrained"], "warnings": warnings}],
    )


def _document(
    title: str,
    inquiry: Inquiry,
    recording: Recording,
    chapters: Sequence[Chapter],
    skipped: Mapping[str, str],
) -> Document:
    size = f"{counted(len(recording.inputs), 'input')} ({sum(map(len, recording.inputs)):,} tokens)"
    return Document(
        title,
        subject=f"{recording.name}: a recording of {size}",
        chapters=chapters,
        command=inquiry.typed or inquiry.as_call(repr(str(recording.path)), None),
        versions=library_versions("scikit-learn"),
        provenance=[
            f"We studied the states that a network passed through on {size}, as recorded in "
            f"{recording.name}. The network itself was not available to the analysis."
        ],
        references=sorted({work for chapter in chapters for work in chapter.references}),
        reproduction=reproduction_from_recording(inquiry, recording.path),
        skipped=skipped,
    )
