"""The finding for several seeds of one condition."""

from collections import Counter
from collections.abc import Iterator, Sequence

from probe.analysis.fsa.measure import DECAYED, Fsa
from probe.analysis.fsa.wording import disagreement
from probe.analysis.tools.phrases import interval_of
from probe.results.rounding import percent
from probe.results.statistics import Estimate
from probe.results.wording import all_of, counted, joined

IN_BRIEF = {
    "holds": "{} kept to a small machine on every input that was tried",
    "drifts": "{} mostly followed a small machine but left it on some input",
    "not-found": "for {} no small machine was found",
    "inconclusive": "for {} the analysis cannot tell",
}
TRIVIAL = {"constant": "it always gives one answer", "suffix": "only the last few moves count"}


def headline(runs: Sequence[Fsa]) -> str:
    sentences = [*_learned(runs), *_verdicts(runs), *_proofs(runs), *_reach(runs), *_limits(runs)]
    return " ".join(sentences)


def brief_headline(runs: Sequence[Fsa]) -> str:
    counts = Counter(found.outcome.verdict for found in runs)
    fates = joined(IN_BRIEF[verdict].format(count) for verdict, count in counts.most_common())
    learned = [f"{_solving(runs)}."] if any(found.truth for found in runs) else []
    return " ".join([*learned, f"Of the {len(runs)}, {fates}.", *_limits(runs)])


def _solving(runs: Sequence[Fsa]) -> str:
    count = sum(found.solves_task for found in runs)
    # A network for which no machine was extracted may have learned it all the same.
    learned = "learned" if all(found.machine for found in runs) else "can be shown to have learned"
    return f"{count} of {len(runs)} networks {learned} the task's machine"


def _learned(runs: Sequence[Fsa]) -> Iterator[str]:
    if not any(found.truth for found in runs):
        return
    sizes = {len(found.machine) for found in runs if found.solves_task and found.machine}
    size = f", which has {counted(min(sizes), 'state')}" if len(sizes) == 1 else ""
    yield f"{_solving(runs)}: the smallest finite-state machine that solves the task{size}."


def _verdicts(runs: Sequence[Fsa]) -> Iterator[str]:
    counts = Counter(found.outcome.verdict for found in runs)

    def those(count: int) -> str:
        return f"{all_of(count)} networks" if count == len(runs) else f"{count} of the {len(runs)}"

    if holding := counts["holds"]:
        yield (
            f"For {those(holding)} a small machine holds: it gave the network's answer to every "
            "input that a search tried."
        )
    if drifting := counts["drifts"]:
        is_surprise = not holding and all(found.solves_task for found in runs)
        subject = f"But {those(drifting)}" if is_surprise else those(drifting).capitalize()
        yield (
            f"{subject} {'drifts: it answers' if drifting == 1 else 'drift: each answers'} as "
            "its machine does on most inputs of the trained lengths, but not on every input."
        )
        yield _shortest_witness(runs)
    if without := counts["not-found"]:
        yield f"For {those(without)} no small machine was found that gives the network's answers."
    if undecided := counts["inconclusive"]:
        first, *_ = (f.outcome.reason for f in runs if f.outcome.verdict == "inconclusive")
        example = "" if undecided == 1 else ". In the first"
        yield f"For {those(undecided)} the analysis cannot tell{example}: {first}."


def _shortest_witness(runs: Sequence[Fsa]) -> str:
    drifting = [found for found in runs if found.outcome.witness]
    found = min(drifting, key=lambda each: len(each.outcome.witness or ()))
    has_own_seed = sum(each.seed == found.seed for each in runs) == 1
    whose = f", from seed {found.seed}," if has_own_seed else ""
    return (
        f"On {disagreement(found)} Such an input is called a witness, and this one{whose} is the "
        "shortest that was found."
    )


def _proofs(runs: Sequence[Fsa]) -> Iterator[str]:
    if not (proved := [found for found in runs if found.proved]):
        return
    right = sum(found.matches_task is True for found in proved) or "none"
    yield (
        f"In {len(proved)} the network is proved to follow its machine at every length, and in "
        f"{right} of those the machine is known to be the task's."
    )
    if any(found.imported for found in proved):
        yield "A proof is of the weights, and not of any code that they came with."


def _reach(runs: Sequence[Fsa]) -> Iterator[str]:
    """Over the same runs as the table's mean."""
    reach = Estimate.of_scores(found.next_length_agreement for found in runs if found.machine)
    if reach.n:
        yield (
            "On inputs one step longer than any in training, network and machine agree "
            f"{percent(reach.mean)} of the time{interval_of(reach, percent)}."
        )
    if lengths := [found.decay_length for found in runs if found.decay_length is not None]:
        are_all = len(lengths) == len(runs)
        whose = all_of(len(runs)) if are_all else f"{len(lengths)} of the {len(runs)}"
        yield (
            f"In {whose}, agreement has fallen below {percent(DECAYED)} by a length of "
            f"{max(lengths)}."
        )


def _limits(runs: Sequence[Fsa]) -> Iterator[str]:
    if fitted := sum(found.matches_task is True and not found.generalises for found in runs):
        yield f"In {fitted} the task's machine fits at the trained lengths, but not just past them."
    if untried := sum(found.machine is not None and not found.sees_past_training for found in runs):
        yield f"In {untried} no input that was tried is longer than those in training."
    if wrong := sum(found.wrong_on is not None for found in runs):
        yield f"In {wrong} the network and its machine are both wrong on some input."
    for kind, meaning in TRIVIAL.items():
        if trivial := sum(found.trivial == kind for found in runs):
            yield f"In {trivial} the machine is trivial: {meaning}."
    allowings = [found.allowing for found in runs if found.allowing]
    if strays := sum(each.allows_other_words for each in allowings):
        yield f"In {strays} the model also allows tokens that are not the task's."
    if levels := dict.fromkeys(f"{each.threshold.probability:g}" for each in allowings):
        by_run = ", by the run" if len(levels) > 1 else ""
        yield f"A token counts as allowed over a probability of {joined(levels, 'or')}{by_run}."
