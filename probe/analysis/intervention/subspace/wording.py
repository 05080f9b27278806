"""A trained subspace in words."""

from collections.abc import Sequence

from probe.analysis.intervention.minimal_pairs import GIVEN
from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.subspace.measure import Alignment, HeldOut, Verdict
from probe.analysis.intervention.subspace.search import BATCH, UPDATES
from probe.analysis.intervention.tally import tallied
from probe.results.rounding import percent
from probe.results.statistics import counted

VERDICTS: dict[Verdict, str] = {
    "found": "works on what was held out",
    "fitted-names-only": "works for the names that it was trained on, but mostly not for others,",
    "not-found": "does not work",
    "cannot-tell": "does too little better than its controls",
}


def finding(found: Sequence[Alignment]) -> str:
    return " ".join(map(_about, found))


def headline(seeds: Sequence[Sequence[Alignment]]) -> str:
    verdicts = [(f"the subspace of {a.name}", a.verdict) for found in seeds for a in found]
    return tallied(verdicts, VERDICTS)


def description(options: InterventionOptions) -> str:
    return (
        "Subspaces were trained by distributed alignment search (Geiger et al. 2024), in "
        f"{UPDATES} updates of Adam on {BATCH} swaps each, from up to {options.pairs} minimal "
        f"pairs (seed {options.seed}). An input got the subspace from any input with its partner's "
        "name, and had to give the network's own answer to the partner and keep the rest of its "
        "output, in both directions. A quarter of the names were held out where there were "
        "enough, and a quarter of the other pairs. The same search was run for a wrong logic, in "
        "which each name stands for another, and in the untrained network, for the answer alone."
    )


def _about(found: Alignment) -> str:
    what = "what the pairs differ in" if found.difference == GIVEN else f"the {found.difference}"
    size = f"{found.dimensions} of the {counted(found.width, 'dimension')} of {found.name}"
    openings: dict[Verdict, str] = {
        "found": f"A subspace carries {what}: {size}.",
        "fitted-names-only": (
            f"A subspace carries {what} for the names that it was trained on, but mostly not for "
            f"others: {size}."
        ),
        "not-found": f"The search found no subspace that carries {what}, with {size}.",
        "cannot-tell": (
            f"Cannot tell whether a subspace carries {what}: with {size}, a control does nearly "
            "as well."
        ),
    }
    sentences = [
        openings[found.verdict],
        f"Swapping it gives the predicted outputs in {_shares(found.new_pairs, 'new pair')}.",
    ]
    if found.new_names:
        sentences.append(f"With a held-out name, it does in {_shares(found.new_names, 'pair')}.")
    else:
        sentences.append("There were too few names to hold any out, so new ones are not tested.")
    if found.right is not None and found.right < 1:
        sentences.append(
            "What is predicted is the network's own answer: both outputs are right in "
            f"{percent(found.right)} of the pairs."
        )
    return " ".join(sentences)


def _shares(scored: HeldOut, noun: str) -> str:
    return (
        f"{percent(scored.followed)} of {counted(scored.pairs, noun)} (untrained twin "
        f"{percent(scored.twin)}, wrong logic {percent(scored.wrong_logic)}, random subspace "
        f"{percent(scored.random)})"
    )
