"""An erasure in words."""

from collections.abc import Sequence

from probe.analysis.intervention.erasure.measure import Erasure, Verdict
from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.tally import tallied
from probe.results.rounding import percent

VERDICTS: dict[Verdict, str] = {
    "needed": "is needed",
    "not-needed": "is not needed there as a linear code",
    "not-decodable": "is not decoded well enough to test",
    "cannot-tell": "may or may not be needed",
}
WORTH_TELLING = 0.1


def finding(found: Sequence[Erasure]) -> str:
    return " ".join(map(_about, found))


def headline(seeds: Sequence[Sequence[Erasure]]) -> str:
    return tallied([(f"the {e.name}", e.verdict) for found in seeds for e in found], VERDICTS)


def description(options: InterventionOptions) -> str:
    return (
        "Variables were erased with LEACE (Belrose et al. 2023), fitted to half of a sample of "
        f"{options.source} (seed {options.seed}). On the other half, outputs were compared with "
        "the network's own. New logistic regressions were trained on the first half and on a "
        "further quarter, and scored on the last quarter. The control was an eraser fitted to "
        "shuffled labels. Changes were taken as a share of those between unrelated outputs."
    )


def _about(found: Erasure) -> str:
    before, erased, guess = found.before, found.erased, percent(found.guessed)
    if found.verdict == "not-decodable":
        return (
            f"The {found.name} is not decoded well enough to test: before any erasure, a linear "
            f"classifier reads it in {percent(before.decoded)} of held-out inputs, and a guess "
            f"gets {guess}."
        )
    openings: dict[Verdict, str] = {
        "needed": f"The network needs the directions that hold the {found.name}.",
        "not-needed": f"The network does without the linear code of the {found.name}.",
        "cannot-tell": f"Cannot tell whether the {found.name} is needed.",
    }
    sentences = [
        openings[found.verdict],
        f"Erasing it changes {percent(erased.changed)} of {found.inputs} held-out outputs, against "
        f"{percent(found.shuffled.changed)} for an eraser fitted to shuffled labels.",
    ]
    if not found.outputs_vary:
        sentences.append(
            f"All but {found.uncommon} were one and the same beforehand, which leaves too little "
            "to lose."
        )
    elif erased.lost - erased.changed > WORTH_TELLING:
        sentences.append(
            f"That is {percent(erased.lost)} of what would change if the new outputs were "
            f"unrelated to the old (shuffled: {percent(found.shuffled.lost)})."
        )
    remedy = "" if found.is_gone else ", so it is not gone; a larger --sample may leave less"
    sentences.append(
        f"A new linear classifier then reads it in {percent(erased.best_reading)} (before: "
        f"{percent(before.decoded)}; a guess: {guess}){remedy}."
    )
    if found.verdict == "cannot-tell" and not found.are_enough_scored:
        sentences.append("So few inputs cannot rule out an effect.")
    if before.right is not None and erased.right is not None and erased.changed:
        sentences.append(f"Accuracy goes from {percent(before.right)} to {percent(erased.right)}.")
    return " ".join(sentences)
