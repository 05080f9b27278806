"""What `memory` found, in sentences."""

from collections import Counter
from collections.abc import Sequence

from probe.analysis.memory.control import MOST_STATES
from probe.analysis.memory.depths import FOLLOWS
from probe.analysis.memory.finite import MOST_FINITE_STATES
from probe.analysis.memory.locating import CONTROLS, Count, Intervention, share
from probe.analysis.memory.measure import Depths, Memory, MemoryOptions, Tried, Witness
from probe.analysis.memory.rivals import FITS, Objection
from probe.automata.moore import Moves
from probe.automata.store import Store
from probe.results.statistics import counted, with_article

OBJECTIONS: dict[Objection, str] = {
    "misfit": "gives too few of the network's answers",
    "store-unused": "does not depend on its store at depth",
    "not-followed": "is not followed by the network on further inputs",
    "network-knows-more": "makes mistakes that the network does not make",
    "counter-will-do": "does no better than a counter",
    "no-room": "could not be tested at depth within the model's context",
}
OF_SEVERAL = {
    "counter": "as a counter machine",
    "stack": "as a stack machine",
    "finite": "as a finite machine",
    "unexplained": "as none of the machines that were tried",
}
SHORTEST_RUN, MOST_QUOTED, MOST_NAMED = 5, 40, 3


def finding(found: Memory) -> str:
    chosen = found.chosen
    if chosen is None:
        return _unexplained(found)
    if chosen.store is None or found.depths is None:
        return _finite(found, chosen)
    sentences = [
        _store(chosen, chosen.store),
        _depths(found.depths, found.witness),
        _against_task(found),
        _count(found.count) if found.count else f"Its states were not read: {found.not_located}.",
    ]
    return " ".join(filter(None, sentences))


def headline(seeds: Sequence[Memory]) -> str:
    kinds = Counter(found.kind for found in seeds).most_common()
    parts = [f"{n} {'answers' if n == 1 else 'answer'} {OF_SEVERAL[kind]}" for kind, n in kinds]
    sentences = [f"Of {counted(len(seeds), 'network')}, {'; '.join(parts)}."]
    if depths := sorted(found.depths.follows_to for found in seeds if found.depths):
        span = (
            f"{depths[0]}" if depths[0] == depths[-1] else f"between {depths[0]} and {depths[-1]}"
        )
        sentences.append(f"The depth to which a counter or stack is followed is {span}.")
    if edits := [f.count.intervention for f in seeds if f.count and f.count.intervention]:
        used = sum(each.is_used for each in edits)
        sentences.append(
            f"Adding one along the count's direction makes {used} of {len(edits)} want one more "
            "closing move."
        )
    return " ".join(sentences)


def method(options: MemoryOptions) -> str:
    return (
        "The network answered the task's inputs and small edits of them. Moves were taken to push "
        "or pop if that balanced nearly all the inputs that it accepted, or if their difference "
        f"decided its answer. For each such counter and stack, a control of at most {MOST_STATES} "
        "live states was fitted to the network's answers by tolerant state merging; so was a "
        f"finite machine of at most {MOST_FINITE_STATES} states. A machine had to give {FITS:.0%} "
        "of the answers, with each answer weighing the same, and was ruled out if the network was "
        "right where it was wrong. Counters and stacks were then tested on their own members and "
        f"near misses at depths up to {options.max_depth}; the network follows one at a depth if "
        f"they agree on {FOLLOWS:.0%} of each group of inputs. The count's direction is the "
        "regression of the state on the count, beside the control's state, the move and the "
        f"position. It was added once in mid-input, as were {CONTROLS} control directions of the "
        "same length that were fitted to shuffled counts and made orthogonal to it."
    )


def quoted(moves: Moves) -> str:
    """Long runs of one move are counted, and the middle of a long input is left out."""
    runs: list[list[str]] = []
    for move in moves:
        if runs and runs[-1][0] == move:
            runs[-1].append(move)
        else:
            runs.append([move])
    words = [
        w for run in runs for w in ([f"{run[0]}×{len(run)}"] if len(run) >= SHORTEST_RUN else run)
    ]
    if len(words) > MOST_QUOTED:
        words = [*words[: MOST_QUOTED // 2], "…", *words[-MOST_QUOTED // 2 :]]
    return f"“{' '.join(words)}”"


def _either(moves: Moves) -> str:
    return " or ".join(f"“{move}”" for move in moves)


def _store(chosen: Tried, store: Store) -> str:
    before, after = (f" before “{store.mark}”", " after it") if store.mark else ("", "")
    machine = with_article(f"{chosen.states}-state {store.kind} machine")
    if store.kind == "counter":
        opening, pushes, pops = "The network counts", "adds one", "takes one away"
    else:
        opening, pushes, pops = "The network keeps a stack", "is pushed", "pops"
    return (
        f"{opening}: it answers as {machine}, in which {_either(store.push)}{before} {pushes} and "
        f"{_either(store.pop)}{after} {pops} (fidelity {chosen.fidelity:.3f})."
    )


def _depths(depths: Depths, witness: Witness | None) -> str:
    trained = f"the run's data go to depth {depths.trained}"
    if depths.is_cut_short:
        trained += "; the model's context ends the test"
    if witness is None:
        return f"The two agree on every input that was tried, to depth {depths.tested} ({trained})."
    extent = "at every depth tried, to" if depths.follows_to == depths.tested else "to depth"
    return (
        f"It mostly follows the machine {extent} {depths.follows_to} ({trained}). The shallowest "
        f"input found on which they differ has depth {witness.depth}: {_dispute(witness)}"
    )


def _dispute(witness: Witness) -> str:
    right = {
        "network": "the network is right",
        "machine": "the machine is right",
        "neither": f"both are wrong, as the answer is {witness.task}",
        None: "the task does not say which is right",
    }[witness.right]
    return (
        f"to {quoted(witness.moves)} the network says {witness.network} and the machine "
        f"{witness.machine}; {right}."
    )


def _against_task(found: Memory) -> str:
    if found.task_error:
        return f"The machine is not the task's: it is wrong on {quoted(found.task_error)}."
    if not found.task_inputs:
        return ""
    return f"The machine gives the task's answer to all {found.task_inputs:,} inputs compared."


def _count(count: Count) -> str:
    *others, last = count.sites
    where = f"{', '.join(others)} and {last}" if others else last
    read = (
        f"A linear reader of {where} explains {count.explained:.0%} of the count beyond position "
        f"and move (untrained: {count.untrained:.0%})"
    )
    if count.intervention is None:
        return f"{read}. Whether that is used was not tested: {count.not_edited}."
    edits = _edits(count.intervention)
    if not count.intervention.is_used:
        return f"{read}, but no one direction was shown to be used as the count: {edits}."
    if not count.units:
        return f"The count is spread over {where}, and is used: {edits}."
    named = ", ".join(count.units[:MOST_NAMED])
    if more := count.units[MOST_NAMED:]:
        named += f" and {counted(len(more), 'more unit')}"
    return f"The count can be set in {named}, and is used: {edits}."


def _edits(edits: Intervention) -> str:
    return (
        "adding one along its direction makes the network want one more closing move in "
        f"{share(edits.added):.0%} of {len(edits.added)} trials, and control directions do so in "
        f"{share(edits.control):.0%}"
    )


def _finite(found: Memory, chosen: Tried) -> str:
    machine = with_article(f"{chosen.states}-state finite machine")
    differs = f" They do differ: {_dispute(found.witness)}" if found.witness else ""
    return (
        f"No counter or stack is needed: the network answers as {machine} (fidelity "
        f"{chosen.fidelity:.3f}).{differs} `probe analyze fsa` searches for where it leaves it."
    )


def _unexplained(found: Memory) -> str:
    opening = "Unexplained: no finite, counter or stack machine was found that fits the network."
    reasons = [
        f"The {kind} machine that comes nearest {OBJECTIONS[best.objection]}."
        for kind in ("finite", "counter", "stack")
        if (best := _nearest(found.tried, kind)) and best.objection
    ]
    if not any(each.store for each in found.tried):
        reasons.append("No moves balance in the inputs that the network accepts.")
    return " ".join([opening, *reasons])


def _nearest(tried: Sequence[Tried], kind: str) -> Tried | None:
    alike = [each for each in tried if each.kind == kind]
    return max(alike, key=lambda each: each.fidelity, default=None)
