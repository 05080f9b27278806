"""Each verdict in words."""

from probe.analysis.intervention.effects import Effect
from probe.analysis.intervention.shifts import Response
from probe.analysis.intervention.verdict import Evidence
from probe.results.statistics import counted


def about_variable(found: Evidence) -> str:
    if found.together is None:
        return _untested(found)
    change, together = _change(found), found.together
    changes = f"changes an answer in {together.changed:.0%} of {found.pairs} pairs"
    if found.verdict == "used":
        sentence = f"Used: {change} {_following(together, found.pairs)}.{_alone(found)}"
        if found.relation == "finer":
            return f"{sentence} It fixes the {found.state_variable}, which may be all that is used."
        return sentence
    if found.verdict == "part-of-used" and found.of_state:
        return (
            f"Part of what is used: the {found.variable} follows from the {found.state_variable}, "
            f"and changing that {_where(found)} {_following(found.of_state, found.pairs)}. "
            f"Changing only the {found.variable} does so in {together.followed:.0%}, so it is not "
            "shown to be used by itself."
        )
    if found.verdict == "not-used":
        scope = "by later steps" if found.whole_state else "in this place"
        return (
            f"Not used {scope}: the {found.variable} can be decoded, but {change} "
            f"{changes}. Swapping all the units changes {found.all_changed:.0%}.{_alone(found)}"
        )
    if found.doubt == "bypassed":
        return (
            f"Cannot tell: {change} does little, but even swapping all the units there changes "
            f"only {found.all_changed:.0%} of {found.pairs} answers. Later steps may go round "
            "them, by attention, through another layer, or because they are only a copy."
        )
    if found.doubt == "stuck":
        return (
            f"Cannot tell: {change} {changes}, but too often a linear reader does not find the new "
            "value there either."
        )
    if found.doubt == "errs":
        return (
            f"Cannot tell: {change} {changes}, but over a tenth of the pairs were left out as the "
            "network errs on them, and it may use the variable just there."
        )
    if found.doubt == "entangled":
        return (
            f"Cannot tell: {change} {changes}, but answers do change with the whole state of an "
            "input that has another value of it and is otherwise in the same state of the task."
        )
    if found.doubt == "few-pairs":
        return f"Cannot tell: {change} {changes}, which are too few to rule out an effect."
    return (
        f"Cannot tell: {change} {changes}, and gives the predicted answers in "
        f"{together.followed:.0%}, against {together.shuffled:.0%} for as large a change fitted to "
        f"shuffled labels.{_alone(found)} That shows neither use nor disuse."
    )


def about_part(effect: Effect, layer: int) -> str:
    """Only the figures: with no variable, nothing says what the part should carry."""
    swap = f"the {effect.target} of layer {layer} ({counted(effect.dimensions, 'dimension')})"
    if effect.whole_state:
        return f"Swapping {swap} replaces the whole state, which proves nothing."
    return (
        f"Swapping {swap} changes {effect.changed:.0%} of {effect.pairs} answers, and gives the "
        f"predicted one in {effect.followed:.0%}, against {effect.random:.0%} for a random "
        "subspace of that size."
    )


def layers_named(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"layer {numbers[0]}"
    return f"layers {', '.join(map(str, numbers[:-1]))} and {numbers[-1]} together"


def _untested(found: Evidence) -> str:
    if found.decoding:
        guess = f"a guess from the {found.state_variable}" if _is_held(found) else "a guess"
        return (
            f"No verdict: the {found.variable} is not decoded well enough to test. A linear reader "
            f"finds it {_where(found)} for {found.decoding.accuracy:.0%} of "
            f"{found.decoding.prefixes} held-out prefixes, and {guess} gets "
            f"{found.decoding.guessed:.0%}."
        )
    if found.doubt == "few-pairs":
        return (
            f"Cannot tell: the {found.target} differs between the two inputs in only "
            f"{counted(found.pairs, 'pair')}."
        )
    return (
        f"Cannot tell: too few inputs share a value of the {found.target} to check that it can be "
        "decoded on held-out ones."
    )


def _is_held(found: Evidence) -> bool:
    return found.relation == "apart" and found.state_variable not in (None, found.variable)


def _where(found: Evidence) -> str:
    return f"{found.place} in {layers_named(found.layers)}".strip()


def _change(found: Evidence) -> str:
    name = "it" if found.verdict == "not-used" else f"the {found.variable}"
    held = f", controlling for the {found.state_variable}," if _is_held(found) else ""
    return f"changing {name} {_where(found)}{held}"


def _following(response: Response, pairs: int) -> str:
    return (
        f"gives the answers that the task's logic predicts in {response.followed:.0%} of {pairs} "
        f"pairs, against {response.shuffled:.0%} for as large a change fitted to shuffled labels"
    )


def _alone(found: Evidence) -> str:
    shares = []
    for number, response in found.alone.items():
        if response is None:
            shares.append(f"layer {number} is not tested (poorly decoded there)")
        elif found.verdict == "used":
            shares.append(f"layer {number} gives them in {response.followed:.0%}")
        else:
            shares.append(f"layer {number} changes {response.changed:.0%}")
    return f" Alone, {'; '.join(shares)}." if shares else ""
