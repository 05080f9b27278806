"""A trained subspace in words."""

from collections.abc import Sequence

from probe.analysis.intervention.minimal_pairs import in_words
from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.subspace.measure import Alignment, HeldOut, Verdict
from probe.analysis.intervention.subspace.search import BATCH, UPDATES
from probe.analysis.intervention.tally import own_answers, own_answers_of_all, paragraphs, tallied
from probe.analysis.intervention.thresholds import CLEAR_EFFECT
from probe.results.rounding import percent
from probe.results.wording import counted

VERDICTS = {
    "found": "works on held-out names",
    "found, no names held out": "works on new pairs, though no names were held out",
    "fitted-names-only": "works for the names that it was trained on, but mostly not for others",
    "not-found": "is not found",
    "cannot-tell": "may or may not be used",
}


def finding(found: Sequence[Alignment]) -> str:
    return paragraphs(map(_about, found))


def headline(seeds: Sequence[Sequence[Alignment]]) -> str:
    verdicts = [_tally_entry(each) for found in seeds for each in found]
    text = paragraphs(tallied(verdicts, VERDICTS, len(seeds)))
    if any(each.names_share_answers and each.new_pairs.passes for found in seeds for each in found):
        text += " Since names may share answers, a subspace may hold only what the answer needs."
    return f"{text} {own_answers_of_all(each.right for found in seeds for each in found)}".strip()


def _tally_entry(found: Alignment) -> tuple[str, str]:
    subject = f"a subspace for {in_words(found.difference)}, in {found.place.in_words},"
    is_untested = found.verdict == "found" and found.new_names is None
    return subject, "found, no names held out" if is_untested else found.verdict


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
    what, dimensions = in_words(found.difference), counted(found.width, "dimension")
    carried = f"as much as the answer needs of {what}" if found.names_share_answers else what
    size = f"{found.dimensions} of the {dimensions} of {found.place.in_words}"
    openings: dict[Verdict, str] = {
        "found": f"A subspace carries {carried}: {size}.",
        "fitted-names-only": (
            f"A subspace carries {carried} for the names that it was trained on, but mostly not "
            f"for others: {size}."
        ),
        "not-found": f"The search found no subspace that carries {what}, with {size}.",
        "cannot-tell": f"Cannot tell whether a subspace carries {what}, with {size}.",
    }
    sentences = [
        openings[found.verdict],
        _reason(found),
        "Swapping the subspace gives the predicted outputs in "
        f"{_shares(found.new_pairs, 'new pair')}.",
    ]
    if found.new_names:
        names = counted(len(found.held_out_names), "name")
        sentences.append(f"With {names} held out, it does in {_shares(found.new_names, 'pair')}.")
    else:
        sentences.append("There were too few names to hold any out, so new ones are not tested.")
    return " ".join(filter(None, [*sentences, own_answers(found.right)]))


def _reason(found: Alignment) -> str:
    whole = f"the whole site exchanges the answers in {percent(found.whole)} of the pairs"
    match found.doubt:
        case "bypassed":
            return (
                f"Swapping {whole}, so the search may have made a route that the network does not "
                "take."
            )
        case "room-for-all":
            return (
                f"The states there differ in only {counted(found.span, 'dimension')}, so one of "
                "that size can hold everything; try fewer --dimensions, or a later --position."
            )
        case "control":
            return "It does too little better than a control."
    if found.verdict != "not-found":
        return ""
    if found.whole < CLEAR_EFFECT:
        return f"Even swapping {whole}; --method map may show a better place."
    return f"Yet swapping {whole}, so there may be one that the search missed."


def _shares(scored: HeldOut, noun: str) -> str:
    return (
        f"{percent(scored.followed)} of {counted(scored.pairs, noun)} (untrained twin "
        f"{percent(scored.twin)}, wrong logic {percent(scored.wrong_logic)}, random subspace "
        f"{percent(scored.random)})"
    )
