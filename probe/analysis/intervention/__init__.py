"""Does the network use what its states hold? Each method of finding out has a folder."""

from collections.abc import Mapping, Sequence
from typing import Any

from probe.analysis.intervention import erasure, patch_map, shift, subspace
from probe.analysis.intervention.method import Method
from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.tools.base import Analysis, answers_its_task, finite_weights, states
from probe.errors import NotApplicable
from probe.results import references
from probe.results.parts import Part
from probe.runs.run import Run

METHODS: dict[str, Method[Any]] = {
    "shift": shift.METHOD,
    "map": patch_map.METHOD,
    "subspace": subspace.METHOD,
    "erasure": erasure.METHOD,
}
ByMethod = dict[str, Any]


def _measure(run: Run, options: InterventionOptions) -> ByMethod:
    found = {}
    for name in options.methods:
        try:
            found[name] = METHODS[name].measure(run, options)
        except NotApplicable as refusal:
            if len(options.methods) == 1:
                raise
            raise NotApplicable(f"for --method {name}, {refusal}") from refusal
    return found


def _summary(found: ByMethod) -> dict[str, Any]:
    summaries = (METHODS[name].summary(each) for name, each in found.items())
    return {key: value for summary in summaries for key, value in summary.items()}


def _finding(found: ByMethod) -> str:
    return _by_method({name: METHODS[name].finding(each) for name, each in found.items()})


def _headline(seeds: Sequence[ByMethod]) -> str:
    by_name = {name: [found[name] for found in seeds] for name in seeds[0]}
    return _by_method({name: METHODS[name].headline(each) for name, each in by_name.items()})


def _by_method(findings: Mapping[str, str]) -> str:
    """Each line is a paragraph, which opens with an answer. Several methods' say whose they are."""
    if len(findings) == 1:
        return "".join(findings.values())
    paragraphs = ((name, each) for name, text in findings.items() for each in text.split("\n"))
    return "\n".join(f"{name.capitalize()}: {paragraph}" for name, paragraph in paragraphs)


def _parts(found: ByMethod) -> list[Part]:
    return [part for name, each in found.items() for part in METHODS[name].parts(each)]


def _description(options: InterventionOptions) -> str:
    return " ".join(METHODS[name].description(options) for name in options.methods)


def _references(options: InterventionOptions) -> list[str]:
    return [work for name in options.methods for work in METHODS[name].references]


ANALYSIS = Analysis(
    options=InterventionOptions,
    needs=(answers_its_task, states, finite_weights),
    measure=_measure,
    summary=_summary,
    columns={
        "verdict": "Verdict",
        "variables.*.together.followed": "Answers follow the *",
        "variables.*.together.shuffled": "Answers follow the *, shuffled",
        "effects.*.followed": "*",
        "effects.*.random": "* (random)",
        "map.*.pairs": "Pairs patched (*)",
        "map.*.right": "Pairs answered rightly (*)",
        "subspace.*.verdict": "Subspace of *",
        "subspace.*.new_pairs.followed": "New pairs follow (*)",
        "subspace.*.new_names.followed": "New names follow (*)",
        "erasure.*.verdict": "Erasing the *",
        "erasure.*.erased.changed": "Outputs changed (*)",
        "erasure.*.shuffled.changed": "Outputs changed (*, shuffled)",
    },
    terms={
        "used": "changing the variable changes the answers as predicted",
        "part-of-used": "the variable follows from the task's state, which is used",
        "not-used": "it can be decoded, but changing it there changes no answer to speak of",
        "not-decodable": "a linear reader cannot find it, so nothing is concluded",
        "cannot-tell": "the tests do not decide",
        "found": "swapping a trained subspace does as predicted on what was held out",
        "fitted-names-only": "it does so for new pairs, but mostly not for new names",
        "not-found": "it mostly fails, even for the names that it was trained on",
        "needed": "erasing the variable upsets the outputs, and far more than its control does",
        "not-needed": "its linear code is erased there, and the outputs stay as they were",
        "* (random)": (
            "the share of answers that follow when a random part of that size is swapped; under "
            "the bare name, when the part itself is"
        ),
    },
    finding=_finding,
    headline=_headline,
    parts=_parts,
    method=_description,
    references=(references.GEIGER,),
    further_references=_references,
)
