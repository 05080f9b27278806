"""An erasure in words."""

from collections.abc import Iterator, Sequence

from probe.analysis.intervention.erasure.verdict import Erasure, Verdict
from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.tally import paragraphs, tallied
from probe.results.rounding import percent

VERDICTS: dict[Verdict, str] = {
    "needed": "lies in directions that are needed",
    "not-needed": "is not needed there as a linear code",
    "not-decodable": "is not decoded well enough to test",
    "cannot-tell": "may or may not be needed",
}
WORTH_TELLING = 0.1


def finding(found: Sequence[Erasure]) -> str:
    return paragraphs(map(_about, found))


def headline(seeds: Sequence[Sequence[Erasure]]) -> str:
    verdicts = [(_subject(each), each.verdict) for found in seeds for each in found]
    return paragraphs(tallied(verdicts, VERDICTS, len(seeds)))


def description(options: InterventionOptions) -> str:
    return (
        "Variables were erased with LEACE (Belrose et al. 2023), fitted to half of a sample of "
        f"{options.source} (seed {options.seed}). On the other half, outputs were compared with "
        "the network's own. New logistic regressions were trained on the first half and on a "
        "further quarter, and scored on the last quarter. The control was an eraser fitted to "
        "shuffled labels. Where neither the variable nor the task's state (or else the answer) "
        "determined the other, they were shuffled only among inputs that were alike in it, and in "
        "a classifier's answer. Where the network got over a tenth of those answers wrong, its own "
        "output was kept too, and took the state's place in that condition. Changes were taken as "
        "a share of those between unrelated outputs."
    )


def _subject(found: Erasure) -> str:
    return f"the {found.variable} in {found.place.in_words}"


def _about(found: Erasure) -> str:
    variable, place = found.variable, found.place.in_words
    if found.verdict == "not-decodable":
        return (
            f"The {variable} is not decoded well enough to test in {place}: before any erasure, a "
            f"linear classifier reads it in {percent(found.before.decoded)} of held-out inputs, "
            f"and a guess gets {percent(found.guessed)}."
        )
    openings: dict[Verdict, str] = {
        "needed": f"The network needs the directions that hold {_subject(found)}.",
        "not-needed": f"The network does without the linear code of {_subject(found)}.",
        "cannot-tell": f"Cannot tell whether the network needs {_subject(found)}.",
    }
    sentences = [openings[found.verdict], *_effects(found), _limit(found), _reading(found)]
    return " ".join(filter(None, sentences))


def _effects(found: Erasure) -> Iterator[str]:
    before, erased, shuffled = found.before, found.erased, found.shuffled
    labels = "shuffled labels"
    if found.shuffled_within:
        labels = f"labels shuffled among inputs with the same {found.shuffled_within}"
    yield (
        f"Erasing it changes {percent(erased.changed)} of {found.inputs} held-out outputs, against "
        f"{percent(shuffled.changed)} for an eraser fitted to {labels}."
    )
    if found.doubt != "few-outputs" and erased.lost - erased.changed > WORTH_TELLING:
        yield (
            f"That is {percent(erased.lost)} of what would change if the new outputs were "
            f"unrelated to the old (shuffled: {percent(shuffled.lost)})."
        )
    if before.right is not None and erased.right is not None and erased.changed:
        yield f"Accuracy on them goes from {percent(before.right)} to {percent(erased.right)}."


def _reading(found: Erasure) -> str:
    remedy = "" if found.is_gone else ", so it is not gone; a larger --sample may leave less"
    return (
        f"After erasure, a new linear classifier reads the {found.variable} in "
        f"{percent(found.erased.best_reading)} (before: {percent(found.before.decoded)}; a guess: "
        f"{percent(found.guessed)}){remedy}."
    )


def _limit(found: Erasure) -> str:
    """Why there is no verdict, or how far it goes."""
    match found.doubt or found.verdict:
        case "needed":
            return f"The erased directions may hold more than the {found.variable}."
        case "not-needed":
            return "The network may still take it from another place, or from another code."
        case "few-outputs":
            return (
                f"Of the outputs at stake, {found.uncommon or 'none'} differed from the commonest "
                "beforehand, which leaves too little to lose."
            )
        case "control":
            return "The harm is not clearly more than the control's, so it may have another cause."
        case "unclear":
            return "The effect is too small to be clear, and too large to be none."
        case "one-value":
            return (
                f"For one of its values, though, {percent(found.erased.worst_changed)} of the "
                "outputs change."
            )
        case "few-inputs":
            return (
                f"So few inputs cannot rule out an effect: only {found.other_values} lack its "
                "commonest value."
            )
        case "may-be-copy":
            return (
                "But the site may be only a copy of a state that the module keeps to itself, which "
                "the erasure would not reach."
            )
    return ""
