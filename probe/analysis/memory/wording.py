"""What `memory` found, in sentences."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import get_args

from probe.analysis.memory.control import MOST_STATES
from probe.analysis.memory.depths import FOLLOWS
from probe.analysis.memory.finite import MOST_FINITE_STATES
from probe.analysis.memory.locating import CONTROLS, Count, CountEdits, share_wanting
from probe.analysis.memory.measure import (
    Depths,
    Kind,
    MemoryMeasures,
    MemoryOptions,
    Tried,
    Witness,
)
from probe.analysis.memory.rivals import FITS, MachineKind, Objection
from probe.automata.moore import Moves
from probe.automata.store import Store
from probe.results.rounding import percent
from probe.results.wording import counted, joined, with_article

OBJECTIONS: dict[Objection, str] = {
    "misfit": "gives too few of the network's answers",
    "store-unused": "does not depend on its store at depth",
    "not-followed": "is not followed by the network on further inputs",
    "network-knows-more": "makes mistakes that the network does not make",
    "counter-will-do": "does no better than a counter",
    "no-room": "could not be tested at depth within the model's context",
}
KINDS: dict[Kind, str] = {
    "counter": "as a machine with a counter",
    "stack": "as a machine with a stack",
    "finite": "as a finite machine, with no counter or stack",
    "unexplained": "as none of the machines that were tried",
}
SHORTEST_RUN, MOST_QUOTED, MOST_NAMED = 5, 40, 3


def finding(found: MemoryMeasures) -> str:
    chosen = found.chosen
    if chosen is None:
        return _unexplained(found)
    if chosen.store is None or found.depths is None:
        return _finite(found, chosen)
    sentences = [
        _store(chosen, chosen.store, found.depths),
        _depths(found.depths, found.witness),
        _bounded(found.depths),
        _against_task(found),
        _count(found.count) if found.count else f"Its states were not read: {found.not_located}.",
    ]
    return " ".join(filter(None, sentences))


def headline(seeds: Sequence[MemoryMeasures]) -> str:
    kinds = Counter(found.kind for found in seeds).most_common()
    tally = "; ".join(f"{n} {'answers' if n == 1 else 'answer'} {KINDS[kind]}" for kind, n in kinds)
    sentences = [f"Of {counted(len(seeds), 'network')}, {tally}."]
    if depths := [found.depths.follows_to for found in seeds if found.depths]:
        least, most = min(depths), max(depths)
        span = f"{least}" if least == most else f"between {least} and {most}"
        sentences.append(f"The counter or stack is shown to be followed to a depth of {span}.")
    if bounded := sum(bool(found.depths and found.depths.finite_states) for found in seeds):
        sentences.append(f"In {bounded}, a finite machine gives those answers too.")
    if wrong := sum(found.task_error is not None for found in seeds):
        sentences.append(f"In {wrong}, the machine is not the task's: it is wrong on some input.")
    if edits := [found.count.edits for found in seeds if found.count and found.count.edits]:
        used = sum(each.is_used for each in edits)
        sentences.append(
            f"In {used} of the {len(edits)} whose state was edited, adding one to the count there "
            "makes the network want one more closing move."
        )
    return " ".join(sentences)


def method(options: MemoryOptions) -> str:
    return (
        "The network answered the task's inputs and small edits of them. Moves were taken to push "
        "or pop if that balanced nearly all the inputs that it accepted, or if their difference "
        f"decided its answer. For each such counter and stack, a control of at most {MOST_STATES} "
        "live states was fitted to the network's answers by tolerant state merging; so was a "
        f"finite machine of at most {MOST_FINITE_STATES} states. A machine had to give "
        f"{percent(FITS)} of the answers, with each answer weighing the same, and was ruled out "
        "if the network was right where it was wrong. "
        "Counters and stacks were then tested on their own members and "
        f"near misses at depths up to {options.max_depth}; the network follows one at a depth if "
        f"they agree on {percent(FOLLOWS)} of each group of inputs. The count's direction is the "
        "regression of the state on the count, beside the control's state, the move and the "
        f"position. It was added once in mid-input, as were {CONTROLS} control directions of the "
        "same length that were fitted to shuffled counts and made orthogonal to it."
    )


def _abridged(moves: Moves) -> str:
    """Quoted, with long runs of one move counted, and the middle of a long input left out."""
    words = []
    for move, repeats in groupby(moves):
        count = len(list(repeats))
        words += [f"{move}×{count}"] if count >= SHORTEST_RUN else [move] * count
    if len(words) > MOST_QUOTED:
        half = MOST_QUOTED // 2
        words = [*words[:half], "…", *words[-half:]]
    return f"“{' '.join(words)}”"


def _either(moves: Moves) -> str:
    return joined((f"“{move}”" for move in moves), "or")


def _store(chosen: Tried, store: Store, depths: Depths) -> str:
    before, after = (f" before “{store.mark}”", " after it") if store.mark else ("", "")
    machine = with_article(f"{chosen.states}-state {store.kind} machine")
    if store.kind == "counter":
        opening, pushes, pops = "counts", "adds one", "takes one away"
    else:
        opening, pushes, pops = "keeps a stack", "is pushed", "pops"
    limit = " the greatest that was tested," if depths.follows_to == depths.tested else ""
    return (
        f"Up to a depth of {depths.follows_to},{limit} the network answers as if it {opening}. At "
        f"the trained lengths it agrees on {percent(chosen.fidelity)} of inputs{_weighed(chosen)} "
        f"with {machine}, "
        f"in which {_either(store.push)}{before} {pushes} and {_either(store.pop)}{after} {pops}."
    )


def _weighed(chosen: Tried) -> str:
    return "" if chosen.fidelity == 1 else ", averaged over the answers,"


def _depths(depths: Depths, witness: Witness | None) -> str:
    trained = f"the run's data go to depth {depths.trained}"
    if depths.is_cut_short:
        trained += "; the model's context ends the test"
    if witness is None:
        return f"The two agree on every input that was tried, to depth {depths.tested} ({trained})."
    if depths.follows_to == depths.tested:
        extent = "It mostly follows the machine at every depth that was tried"
    else:
        extent = f"Past depth {depths.follows_to} it leaves the machine"
    return (
        f"{extent} ({trained}). The shallowest input found on which they differ has depth "
        f"{witness.depth}: {_dispute(witness)}"
    )


def _bounded(depths: Depths) -> str:
    if depths.finite_states is None:
        return ""
    machine = with_article(f"{depths.finite_states}-state finite machine")
    return (
        f"Its memory may be bounded: {machine} gives all of its answers at every depth that was "
        "tried."
    )


def _dispute(witness: Witness) -> str:
    right = {
        "network": "the network is right",
        "machine": "the machine is right",
        "neither": f"both are wrong, as the answer is {witness.task}",
        None: "the task does not say which is right",
    }[witness.right]
    return (
        f"to {_abridged(witness.moves)} the network says {witness.network} and the machine "
        f"{witness.machine}; {right}."
    )


def _against_task(found: MemoryMeasures) -> str:
    if found.task_error:
        return f"The machine is not the task's: it is wrong on {_abridged(found.task_error)}."
    if not found.task_inputs:
        return ""
    return f"The machine gives the task's answer to all {found.task_inputs:,} inputs compared."


def _count(count: Count) -> str:
    where = joined(count.sites)
    read = (
        f"A linear reader of {where} explains {percent(count.explained)} of the count beyond "
        f"position and move (untrained: {percent(count.untrained)})"
    )
    if count.edits is None:
        return f"{read}. Whether that is used was not tested: {count.not_edited}."
    edits = _edits(count.edits)
    if not count.edits.is_used:
        return f"{read}, but no one direction was shown to be used as the count: {edits}."
    if not count.units:
        return f"The count is spread over {where}, and is used: {edits}."
    named = joined(f"“{unit}”" for unit in count.units[:MOST_NAMED])
    if len(count.units) > MOST_NAMED:
        named = f"{len(count.units)} units, among them {named}"
    return f"The count can be set in {named}, and is used: {edits}."


def _edits(edits: CountEdits) -> str:
    return (
        "adding one along its direction makes the network want one more closing move in "
        f"{percent(share_wanting(edits.added))} of {len(edits.added)} trials, and control "
        f"directions do so in {percent(share_wanting(edits.control))}"
    )


def _finite(found: MemoryMeasures, chosen: Tried) -> str:
    machine = with_article(f"{chosen.states}-state finite machine")
    differs = f" They do differ: {_dispute(found.witness)}" if found.witness else ""
    wrong = f" {_against_task(found)}" if found.task_error else ""
    return (
        f"No counter or stack is needed to explain the network: {machine} gives "
        f"{percent(chosen.fidelity)} of its answers{_weighed(chosen)} at the trained lengths."
        f"{differs}{wrong} `probe analyze fsa` searches for where the network leaves that machine."
    )


def _unexplained(found: MemoryMeasures) -> str:
    opening = "No finite, counter or stack machine was found that gives the network's answers."
    reasons = [
        f"The {kind} machine that comes nearest {OBJECTIONS[best.objection]}."
        for kind in get_args(MachineKind)
        if (best := _nearest(found.tried, kind)) and best.objection
    ]
    if not any(each.store for each in found.tried):
        reasons.append("No moves balance in the inputs that the network accepts.")
    return " ".join([opening, *reasons])


def _nearest(tried: Sequence[Tried], kind: MachineKind) -> Tried | None:
    alike = [each for each in tried if each.kind == kind]
    return max(alike, key=lambda each: each.fidelity, default=None)
