"""`diagnostic` on a recording.

With no untrained network to compare with, the baseline is what such a network mostly holds: the
last few words, and the position.
"""

from dataclasses import dataclass

import numpy as np

from probe.analysis.diagnostic import sentences
from probe.analysis.diagnostic.decoding import decode
from probe.analysis.diagnostic.measure import Diagnostic, wanted_variables
from probe.analysis.diagnostic.rows import Layout, usable_rows
from probe.analysis.tools.variables import NO_TWIN, StateOptions, described
from probe.errors import NotApplicable, listing
from probe.recording.alone import Recording, Sample


@dataclass(frozen=True)
class OfRecording(Diagnostic):
    sample: Sample


def measure(recording: Recording, options: StateOptions) -> OfRecording:
    sample, variables, skipped = options.sample_of(recording), {}, {}
    trace, chosen = sample.trace, options.chosen()
    for side in filter(trace.sites.top, trace.sides):
        layout = Layout.of(trace, side, withholds=False)
        for key, _, values in wanted_variables(trace, chosen, side):
            rng = np.random.default_rng(options.seed)
            try:
                rows = usable_rows(trace, side, layout, values, options.sample // 4, rng)
            except NotApplicable as refusal:
                skipped[key] = str(refusal)
                continue
            variables[key] = decode(trace, layout, rows, rng)
    if not variables:
        causes = "; ".join(f"{name}: {cause}" for name, cause in skipped.items())
        raise NotApplicable(
            f"no variable can be decoded ({causes})"
            if skipped
            else "it names no variable. Give a function of the tokens read so far, as "
            "--variable FILE.py:NAME or variable=FUNCTION"
        )
    return OfRecording(variables, skipped, curriculum={}, sample=sample)


def finding(found: OfRecording) -> str:
    verdicts = sentences.by_verdict(found, rivals="the last words or the position")
    return " ".join([*verdicts, NO_TWIN, "Decodable does not mean used."])


def method(found: OfRecording, options: StateOptions) -> str:
    sites = dict.fromkeys(
        site for each in found.variables.values() for site in each.details["sites"]
    )
    return (
        f"States ({listing(sites)}) were taken from {described(found.sample)} (seed "
        f"{options.seed}). {sentences.SHARED_METHOD} There was no untrained network to compare "
        "with."
    )
