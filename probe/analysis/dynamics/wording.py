"""The cause in sentences that claim no more than was tested."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import median

from probe.analysis.dynamics import roaming
from probe.analysis.dynamics.circling import STINT
from probe.analysis.dynamics.fates import CONTRACTING, Circled, Fate
from probe.analysis.dynamics.loops import MOST_EXITS, Loop
from probe.analysis.dynamics.measure import Dynamics
from probe.analysis.dynamics.options import (
    MOVES_WITH_A_STATE,
    MOVES_WITHOUT_A_STATE,
    DynamicsOptions,
)
from probe.analysis.dynamics.resets import CONTROLS, CURED, UNCURED, Cure, Resets
from probe.analysis.dynamics.state_parts import StatePart
from probe.analysis.dynamics.verdict import (
    COMMON,
    FEWEST_ROUNDS,
    HEAD_START,
    Verdict,
    soonest_leak,
)
from probe.analysis.fsa.wording import quoted
from probe.results.rounding import decimal, percent
from probe.results.wording import counted, joined

MOST_UNITS_NAMED = 4
MUCH_SHORTER = 0.75

CAUSES: dict[Verdict, str] = {
    "loop": "drifts from its machine when one pattern is repeated",
    "general": "drifts from its machine on ordinary inputs",
    "rare": "leaves its machine only on rare inputs",
    "machine": "is right, and its extracted machine wrong, where they were first found to differ",
    "none": "shows no drift from its machine",
}


def finding(found: Dynamics) -> str:
    sentences = [_cause(found), _whose_fault(found), _loops(found), _quickest(found), _state(found)]
    return " ".join(filter(None, sentences))


def _cause(found: Dynamics) -> str:
    cause, roamed = found.cause, found.roamed
    walks = counted(len(roamed.walks), "random input")
    if cause.loop:
        return _blamed_loop(found, cause.loop)
    if cause.verdict == "general":
        half = f", and half by move {roamed.half_life}" if roamed.half_life else ""
        return (
            f"The network {CAUSES['general']}. Of {walks}, {len(roamed.departures)} lead it off "
            f"within {roamed.length} moves, the first at move {roamed.lengths[0]}{half} (it was "
            f"trained on up to {found.trained})."
        )
    if cause.verdict == "rare" and cause.witness:
        return (
            "The network leaves its machine on rare inputs, and no loop that was followed accounts "
            f"for it. It is led off by {quoted(cause.witness.moves)}, and by "
            f"{len(roamed.departures) or 'none'} of {walks} of up to {roamed.length} moves."
        )
    if cause.verdict == "machine":
        example = f", such as {quoted(cause.witness.moves)}" if cause.witness else ""
        return (
            "The fault is the extracted machine's: on the inputs where the network was first "
            f"found to leave it{example}, the network gives the task's answer."
        )
    return (
        f"No drift was found: the network keeps to its {len(found.machine)}-state machine on "
        f"{counted(len(found.circled), 'loop')}, on {walks} of up to {roamed.length} moves, and "
        f"in a search up to {found.search_length} moves."
    )


def _blamed_loop(found: Dynamics, leak: Circled) -> str:
    roamed, length = found.roamed, found.control_length
    assert length is not None
    text = (
        f"The network {CAUSES['loop']}: {going_round(leak.loop)}, it goes wrong after "
        f"{counted(leak.rounds, 'round')}, at move {len(leak.witness)}. Of "
        f"{counted(len(roamed.walks), 'random input')}, {roamed.left_by(length) or 'none'} had "
        f"led it off by move {length}"
    )
    if roamed.share_left_by(roamed.length) >= COMMON:
        text += f", though {len(roamed.departures)} had by move {roamed.length}"
    other = found.searched
    is_shorter = other and len(other.moves) < MUCH_SHORTER * len(leak.witness)
    if other and is_shorter and not other.is_machines_fault:
        return f"{text}. It need not be the only fault: {quoted(other.moves)} leads it off sooner."
    return f"{text}."


def _whose_fault(found: Dynamics) -> str:
    if (witness := found.cause.witness) and witness.task is None:
        return "The task's answer there is not known, so the machine may be the one that is wrong."
    if found.matches_task is False and found.cause.verdict != "machine":
        return "The machine is not the task's, so the network can be wrong without drifting."
    return ""


def _loops(found: Dynamics) -> str:
    if not found.circled:
        return f"The machine has no loop to repeat within {found.longest:,} moves."
    fates = found.fates
    unsettled = ", though its state was not seen to come to rest" if found.has_vectors else ""
    clauses: dict[Fate, str] = {
        "leaks": "on {} it is right at first and then wrong",
        "contracts": "on {} it is stable, settling in a state that draws nearby ones in",
        "settles": "on {} it stays right and settles, with no clear pull on nearby states",
        "stays-right": f"on {{}} it stays right for up to {found.longest:,} moves{unsettled}",
        "wrong-at-once": "on {} it is wrong within the first round",
        "machine-wrong": "on {} the machine is the one that goes wrong",
    }
    total = counted(len(found.circled), "loop")
    if len(fates) == 1:
        every = f"each of the {total}" if len(found.circled) > 1 else "the one loop"
        sentence = clauses[next(iter(fates))].format(f"{every} followed")
        return f"{sentence[0].upper()}{sentence[1:]}."
    said = [clause.format(fates[fate]) for fate, clause in clauses.items() if fates[fate]]
    return f"Of the {total} followed, {'; '.join(said)}."


def _quickest(found: Dynamics) -> str:
    """A loop that is not the cause is named only if it is well ahead of chance all the same."""
    leak, lengths = soonest_leak(found.circled), found.roamed.lengths
    if found.cause.verdict != "general" or leak is None:
        return ""
    if len(leak.witness) > min(min(lengths), median(lengths) / 2):
        return ""
    return f"It fails soonest {going_round(leak.loop)}, after {counted(leak.rounds, 'round')}."


def _state(found: Dynamics) -> str:
    if found.cause.verdict in ("none", "machine"):
        return ""
    if not found.has_vectors:
        return "The model has no state to step, so no part of one could be followed or reset."
    return _resets(found.resets) if found.resets else ""


def _resets(resets: Resets) -> str:
    errors = counted(resets.errors, "error")
    if not resets.tried:
        return "It makes too few errors there to tell whether resetting its state removes them."
    if resets.smallest:
        return _smallest_reset(resets, resets.smallest)
    if not resets.cures(resets.errors_with_everything):
        return "Not even resetting the whole state cures it, so resets cannot place the fault."
    parts = [each for each in resets.tried if not each.is_everything]
    best = min(parts, key=lambda each: each.errors, default=None)
    if best and best.errors < resets.errors:
        return (
            f"No part that was reset alone cures it: the best, {part_name(best.part)}, leaves "
            f"{best.errors:,} of {errors}."
        )
    return "No part of the state that was reset alone removes any errors."


def _smallest_reset(resets: Resets, smallest: Cure) -> str:
    resetting = f"Resetting {part_name(smallest.reset.part)} to its usual value after each move"
    remaining = f"{smallest.reset.errors:,} of {counted(resets.errors, 'error')}"
    control = f"resetting as many other units leaves {smallest.control_errors:,}"
    if not resets.cure:
        return f"{resetting} leaves {remaining}, but it is not special: {control}."
    sentences = [
        f"{resetting} cures it: that leaves {remaining}, while {control}.",
        f"As the network leaves, that part is {_strayed(smallest.reset.distance)}.",
    ]
    if resets.cures(smallest.blind_errors):
        sentences.append("Holding it at one value is a cure too.")
    else:
        sentences.append(
            "The reset also supplies the machine's state, so the fault may begin elsewhere."
        )
    if rivals := resets.other_cures:
        sentences.append(f"A reset of {joined(map(part_name, rivals), 'or')} is a cure as well.")
    return " ".join(sentences)


def _strayed(distance: float) -> str:
    if not math.isfinite(distance):
        return "no longer finite"
    return f"{decimal(distance)} times as far from that value as in inputs of the trained lengths"


def part_name(part: StatePart) -> str:
    if not part.units:
        return part.name
    if len(part.units) > MOST_UNITS_NAMED:
        return f"{len(part.units)} units of {part.name}"
    noun = "unit" if len(part.units) == 1 else "units"
    return f"{noun} {joined(part.units)} of {part.name}"


def going_round(loop: Loop) -> str:
    after = f" after {quoted(loop.opening)}" if loop.opening else ""
    return f"going round “{' '.join(loop.moves)}”{after}"


def headline(runs: Sequence[Dynamics]) -> str:
    (commonest, most), *others = Counter(found.cause.verdict for found in runs).most_common()
    sentences = [f"In {most} of {len(runs)} runs, the network {CAUSES[commonest]}."]
    sentences += [f"In {count}, it {CAUSES[verdict]}." for verdict, count in others]
    resets = [found.resets for found in runs if found.resets]
    cures = Counter(each.cure.reset.part.name for each in resets if each.cure)
    for part, count in cures.most_common():
        sentences.append(f"In {count}, a reset within {part} alone cures it.")
    untried = sum(not each.tried for each in resets)
    if uncured := len(resets) - cures.total() - untried:
        sentences.append(f"In {uncured}, resets single out no part of the state.")
    if untried:
        sentences.append(f"In {untried}, there are too few errors to tell what a reset would cure.")
    if wrong := sum(found.matches_task is False for found in runs):
        sentences.append(f"In {wrong}, the machine is not the task's.")
    witnesses = [found.cause.witness for found in runs if found.cause.witness]
    if unsure := sum(witness.task is None for witness in witnesses):
        sentences.append(f"In {unsure}, the task's answer is not known: the machine may be wrong.")
    return " ".join(sentences)


def method(options: DynamicsOptions) -> str:
    stateless = f"for a model with no state, {MOVES_WITHOUT_A_STATE} or just past the witness"
    usual = f"{MOVES_WITH_A_STATE:,} moves ({stateless})"
    length = f"{options.max_length:,} moves" if options.max_length else usual
    return (
        "A Moore machine was extracted, and searched for a witness, as by `fsa`. The network was "
        f"taken round each of up to {options.loops} of its shortest simple loops for {length}, or "
        "until its state repeated exactly. Its answer was checked after every move, and after up "
        f"to {MOST_EXITS} short exits from every round. A disagreement was confirmed by a "
        "plain forward pass, and did not count against the network if it gave the task's answer. "
        f"A state had settled if it was back in place, to within rounding, after "
        f"{STINT} rounds, and contracted if the spectral radius of a round's Jacobian, estimated "
        f"by power iteration, was under {CONTRACTING}. A loop was blamed if it leaked after "
        f"{FEWEST_ROUNDS} rounds or more, and under {percent(COMMON)} of up to {roaming.WALKS} "
        f"random inputs (seed {options.seed}) had left the machine by {HEAD_START} times that "
        "length; but not if that share left later, and most loops leaked with no move in common. "
        "Before a fault was called rare, random inputs were followed as far as the loops. "
        "Each part of the state, and its most displaced units, was reset after every move to its "
        "mean for the machine's state at the trained lengths, with answers read before the reset. "
        f"That was a cure if it left at most {percent(CURED)} of the errors, while as many other "
        f"units left {percent(UNCURED)} or more in each of {CONTROLS} draws (in most, if holding "
        "the part at one value was a cure too)."
    )
