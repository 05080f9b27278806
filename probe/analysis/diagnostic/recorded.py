"""`diagnostic` on a recording.

With no untrained network to compare with, the baseline is what such a network mostly holds: the
last few words, and the position.
"""

from dataclasses import dataclass

from probe.analysis.diagnostic import wording
from probe.analysis.diagnostic.decoding import decode
from probe.analysis.diagnostic.measure import Diagnostic, named_sites, none_usable, usable_variables
from probe.analysis.tools.variables import NO_TWIN, StateOptions, described
from probe.errors import NotApplicable, listing
from probe.recording.alone import Recording, Sample


@dataclass(frozen=True)
class RecordedDiagnostic(Diagnostic):
    sample: Sample


def measure(recording: Recording, options: StateOptions) -> RecordedDiagnostic:
    sample = options.sample_of(recording)
    trace = sample.trace
    usable, skipped = usable_variables(trace, options.chosen(), options, withholds=False)
    if not usable and not skipped:
        raise NotApplicable(
            "it names no variable. Give a function of the tokens read so far, as "
            "--variable FILE.py:NAME or variable=FUNCTION"
        )
    if not usable:
        raise none_usable(skipped)
    variables = {
        key: decode(trace, each.index, each.rows, each.rng) for key, each in usable.items()
    }
    named = named_sites(trace.sites)
    return RecordedDiagnostic(variables, skipped, curriculum={}, sample=sample, named_sites=named)


def finding(found: RecordedDiagnostic) -> str:
    sentences = wording.about_variables(found, rivals="the last words or the position")
    return " ".join([*sentences, NO_TWIN, "What can be read need not be used."])


def method(found: RecordedDiagnostic, options: StateOptions) -> str:
    sites = dict.fromkeys(
        site for each in found.variables.values() for site in each.details["sites"]
    )
    return (
        f"States ({listing(sites)}) were taken from {described(found.sample)} (seed "
        f"{options.seed}). {wording.SHARED_METHOD} There was no untrained network to compare "
        "with."
    )
