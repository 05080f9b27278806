"""Labels that are read as one input or output, but may be meant for something else."""

import math
import re
from collections import defaultdict

from probe.errors import ProbeError, log
from probe.formats.transitions import Transition

JOINERS = re.compile(r"[\s;+,∪]+")
ANY_OF_SEVERAL = re.compile(r"Σ.*|else|otherwise|\[?(0-9|a-z|A-Z)+\]?|\[\^.+\]")
WITH_PROBABILITY = re.compile(r"(.+):\s*([01]\.\d+)")


def check_labels(transitions: list[Transition]) -> None:
    _refuse_probabilities(transitions)
    _refuse_inputs_among_outputs(transitions)
    if doubtful := _stands_for_several(transitions):
        log.warning(
            f"On the edge from {doubtful.tail} to {doubtful.head}, `{doubtful.input}` is read as "
            "one input. If it stands for several, list them with commas."
        )


def _refuse_probabilities(transitions: list[Transition]) -> None:
    """AALpy labels the edges of a Markov decision process `input:0.5`."""
    totals: dict[tuple[str, str], float] = defaultdict(float)
    for each in transitions:
        if not (found := WITH_PROBABILITY.fullmatch(each.input)):
            return
        totals[each.tail, found[1]] += float(found[2])
    if all(math.isclose(total, 1, abs_tol=0.05) for total in totals.values()):
        raise ProbeError(
            f"the edges have probabilities, as in `{transitions[0].input}`. A machine must be "
            "deterministic."
        )


def _refuse_inputs_among_outputs(transitions: list[Transition]) -> None:
    """In `a/x, b, c/y`, `b` could belong to the first output or be an input."""
    inputs = {each.input for each in transitions}
    for each in transitions:
        if not inputs.isdisjoint(re.findall(r",\s*([^,/]*[^,/\s])\s*/", each.output or "")):
            raise ProbeError(
                f"on the edge from {each.tail} to {each.head}, `{each.output}` could be one "
                'output, or hold further inputs. Put each "input/output" on a line of its own.'
            )


def _stands_for_several(transitions: list[Transition]) -> Transition | None:
    """An input that every state has, or that a state has beside its parts, is like any other."""
    states_with = defaultdict(set)
    for each in transitions:
        states_with[each.input].add(each.tail)
    tails = {each.tail for each in transitions}
    for each in transitions:
        states = states_with[each.input]
        if ANY_OF_SEVERAL.fullmatch(each.input) and states != tails:
            return each
        members = JOINERS.split(each.input.strip("{}[]"))
        if len(members) > 1 and all(
            member in states_with and states.isdisjoint(states_with[member]) for member in members
        ):
            return each
    return None
