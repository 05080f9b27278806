"""Each verdict in words."""

from collections.abc import Sequence

from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.shift.effects import CHOSEN_UNITS, RANDOM_SUBSPACES, Effect
from probe.analysis.intervention.shift.measure import Verdicts
from probe.analysis.intervention.shift.shifts import SHUFFLES, Response
from probe.analysis.intervention.shift.verdict import VariableCase, Verdict
from probe.analysis.intervention.tally import paragraphs, tallied
from probe.results.rounding import percent
from probe.results.wording import counted

VERDICTS: dict[Verdict, str] = {
    "used": "is used",
    "part-of-used": "is part of what is used",
    "not-used": "is not used where it was changed",
    "not-decodable": "is not decoded well enough to test",
    "cannot-tell": "may or may not be used",
}
OWN_ANSWERS = "This is about the answers that are given, right or wrong."


def finding(found: Verdicts) -> str:
    asked_for = [each for each in found.effects if each.target.startswith(CHOSEN_UNITS)]
    described = asked_for if found.cases else found.effects
    sentences = [_about_variable(case) for case in found.cases]
    sentences += [_about_part(effect, found.layer) for effect in described]
    return paragraphs([" ".join([*sentences, OWN_ANSWERS] if found.by_own_answers else sentences)])


def headline(seeds: Sequence[Verdicts]) -> str:
    verdicts = [(f"the {case.target}", case.verdict) for found in seeds for case in found.cases]
    tally = paragraphs([" ".join(tallied(verdicts, VERDICTS, len(seeds)))])
    tally = tally or f"No variable was named for these {len(seeds)} networks."
    return f"{tally} {OWN_ANSWERS}" if seeds[0].by_own_answers else tally


def description(options: InterventionOptions) -> str:
    if options.layer is None:
        layers, one = "all layers together, and in each alone", "the top layer"
    else:
        layers = one = f"layer {options.layer}"
    source = "the task" if options.input is None else options.source
    answers = "Each has two answers, which the network gets right."
    if options.answers == "own":
        answers = "The network gives each two answers, which stand for the task's, right or wrong."
    return (
        f"Up to {options.pairs} pairs of inputs were made from {source} (seed {options.seed}). "
        f"{answers} For a classifier the state was "
        "edited between two moves, and the task's logic predicts the answer to the one input's "
        "beginning followed by the other's end. For reflexives it was edited at the subject or at "
        "the end, and the logic predicts the other subject as the reflexive's argument. A variable "
        "was tested only if ridge regression decoded it on held-out sentences and prefixes, or if "
        "it was the first word itself. Each input was given the other's value, by adding the "
        f"difference between the two values' mean states in {layers}. The task's own state was "
        "regressed out, unless it fixes the variable or is fixed by it. The control was fitted "
        f"alike to {SHUFFLES} shuffles of the labels, and stretched to the same length. "
        f"Subspaces of {one} were also swapped, and set to their mean: a variable's is the span of "
        "the weights of a logistic regression, beside one fitted to shuffled labels and the mean "
        f"of {RANDOM_SUBSPACES} random ones of the same size."
    )


def _about_variable(case: VariableCase) -> str:
    if (together := case.together) is None:
        return _untested(case)
    if case.verdict == "used":
        sentence = (
            f"The network {_uses(case)}. {_changing(case)} "
            f"{_following(case, together)}.{_alone(case)}"
        )
        if case.relation == "finer":
            return f"{sentence} It fixes the {case.state_variable}, which may be all that is used."
        return sentence
    if case.verdict == "part-of-used" and case.of_state:
        return (
            f"The {case.target} is part of what the network uses. It follows from the "
            f"{case.state_variable}, and changing that in {layers_named(case.layers)} "
            f"{_following(case, case.of_state)}. Changing only the {case.variable} does so in "
            f"{percent(together.followed)}, so it is not shown to be used by itself."
        )
    if case.verdict == "not-used":
        opening = f"The {case.target} can be decoded, but is not used in this place."
        if case.whole_state:
            opening = f"The {case.target} can be decoded, but later steps do not use it."
        return (
            f"{opening} {_changes(case, together)}, where swapping all the units changes "
            f"{percent(case.all_changed or 0)}.{_alone(case)}"
        )
    return f"{_cannot_tell(case)} {_doubt(case, together)}"


def _doubt(case: VariableCase, together: Response) -> str:
    changes = _changes(case, together)
    match case.doubt:
        case "bypassed":
            return (
                f"Even swapping all the units in {layers_named(case.layers)} changes only "
                f"{percent(case.all_changed or 0)} of {case.pairs} answers. Later steps may go "
                "round them, by attention, through another layer, or because they are only a copy."
            )
        case "stuck":
            return f"{changes}, but too often a linear reader does not find the new value either."
        case "errs":
            does = "gives them one answer" if case.by_own_answers else "errs on them"
            return (
                f"{changes}, but over a tenth of the pairs were left out as the network {does}, "
                "and it may use the variable just there."
            )
        case "entangled":
            return (
                f"{changes}, but answers do change with the whole state of an input that has "
                "another value of it and is otherwise in the same state of the task."
            )
        case "few-pairs":
            return f"{changes}, which are too few to rule out an effect."
    return (
        f"{changes}, and gives the predicted answers in {percent(together.followed)}, against "
        f"{percent(together.shuffled)} for as large a change fitted to shuffled labels."
        f"{_alone(case)}"
    )


def _about_part(effect: Effect, layer: int) -> str:
    """Only the figures: with no variable, nothing says what the part should carry."""
    swap = f"the {effect.target} of layer {layer} ({counted(effect.dimensions, 'dimension')})"
    if effect.whole_state:
        return f"Swapping {swap} replaces the whole state, which proves nothing."
    return (
        f"Swapping {swap} changes {percent(effect.changed)} of {effect.pairs} answers, and gives "
        f"the predicted one in {percent(effect.followed)}, against {percent(effect.random)} for a "
        "random subspace of that size."
    )


def layers_named(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"layer {numbers[0]}"
    return f"layers {', '.join(map(str, numbers[:-1]))} and {numbers[-1]} together"


def _untested(case: VariableCase) -> str:
    if decoding := case.decoding:
        guess = f"a guess from the {case.state_variable}" if _is_held(case) else "a guess"
        return (
            f"The {case.target} is not decoded well enough to test. A linear reader finds it in "
            f"{layers_named(case.layers)} for {percent(decoding.accuracy)} of {decoding.prefixes} "
            f"held-out prefixes, and {guess} gets {percent(decoding.guessed)}."
        )
    if case.doubt == "few-pairs":
        return (
            f"{_cannot_tell(case)} It differs between the two inputs in only "
            f"{counted(case.pairs, 'pair')}."
        )
    return (
        f"{_cannot_tell(case)} Too few inputs share a value of it to check that it can be decoded "
        "on held-out ones."
    )


def _cannot_tell(case: VariableCase) -> str:
    return f"Cannot tell whether the network {_uses(case)}."


def _uses(case: VariableCase) -> str:
    where = f" that its state holds {case.place}" if case.place else ""
    return f"uses the {case.variable}{where}"


def _is_held(case: VariableCase) -> bool:
    return case.relation == "apart" and case.state_variable not in (None, case.variable)


def _changing(case: VariableCase) -> str:
    held = f", controlling for the {case.state_variable}," if _is_held(case) else ""
    return f"Changing it in {layers_named(case.layers)}{held}"


def _changes(case: VariableCase, response: Response) -> str:
    share = percent(response.changed)
    return f"{_changing(case)} changes an answer in {share} of {case.pairs} pairs"


def _following(case: VariableCase, response: Response) -> str:
    answers = "the answers that the task's logic predicts"
    if case.by_own_answers:
        answers = "the network's own answers for the other value"
    return (
        f"gives {answers} in {percent(response.followed)} of {case.pairs} pairs, against "
        f"{percent(response.shuffled)} for as large a change fitted to shuffled labels"
    )


def _alone(case: VariableCase) -> str:
    shares = []
    for number, response in case.alone.items():
        if response is None:
            shares.append(f"layer {number} is not tested (poorly decoded there)")
        elif case.verdict == "used":
            shares.append(f"layer {number} gives them in {percent(response.followed)}")
        else:
            shares.append(f"layer {number} changes {percent(response.changed)}")
    return f" Alone, {'; '.join(shares)}." if shares else ""
