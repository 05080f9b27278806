"""`geometry` on a recording. The last word is always a variable, as it alone makes clusters."""

from dataclasses import dataclass

from probe.analysis.geometry import wording
from probe.analysis.geometry.measure import Geometry, GeometryOptions, laid_out, part_of, readable
from probe.analysis.tools.variables import NO_TWIN, described, variables_in
from probe.recording.alone import Recording, Sample

LAST_WORD = "last_word"
LONGEST_PATH = 12


@dataclass(frozen=True)
class RecordedGeometry(Geometry):
    sample: Sample


def measure(recording: Recording, options: GeometryOptions) -> RecordedGeometry:
    site, chosen = part_of(recording.sites, options.part), options.chosen()
    sample = options.sample_of(recording, site.name.__eq__)
    trace = sample.trace
    asked = {name: function for name, function in chosen.items() if function or name != LAST_WORD}
    variables = {LAST_WORD: trace["encoder/tokens"]} | variables_in(trace, asked)
    if options.text is None:
        rows = trace.rows()
        inputs = [tuple(trace["encoder/tokens"][each]) for each in rows]
        followed = readable(inputs)
        path = trace[site.name][rows[inputs.index(followed)]][:LONGEST_PATH]
    else:
        followed = tuple(options.text.split())
        path = recording.states_of(followed, site.name.__eq__)[site.name]
    found = laid_out(
        trace,
        site,
        variables,
        coloured=list(chosen) or [LAST_WORD],
        path=path.astype(float),
        path_tokens=followed[: len(path)],
        options=options,
    )
    return RecordedGeometry(**vars(found), sample=sample)


def finding(found: RecordedGeometry) -> str:
    return " ".join([*wording.about_clusters(found), NO_TWIN])


def method(found: RecordedGeometry, options: GeometryOptions) -> str:
    return (
        f"States ({found.part}) from {described(found.sample)}, one for each distinct prefix, "
        f"{wording.how_measured(options)} There was no untrained network to compare with."
    )
