"""The sentences of an `attribution` report."""

import math
from collections import Counter
from collections.abc import Sequence

from probe.analysis.attribution.measure import AttributionOptions
from probe.analysis.attribution.places import Span
from probe.analysis.attribution.scores import NEGLIGIBLE, Attribution
from probe.analysis.tools.phrases import interval_of
from probe.analysis.tools.substitution import MOST_SUBSTITUTES
from probe.results.rounding import percent
from probe.results.statistics import Estimate
from probe.results.wording import counted

LARGE_ERROR = 0.05
STANDS_OUT = 2
"""A position is named if it has this many times the weight that an even spread would give it."""


def finding(found: Attribution) -> str:
    sentences = _where(found)
    if found.verdict != "no word":
        sentences += _other_methods(found)
    return " ".join([*sentences, *_sampled(found)])


def _where(found: Attribution) -> list[str]:
    tried = f"{counted(found.replacements, 'replacement')} of one word"
    if found.verdict == "cannot tell":
        return [f"Cannot tell where in the input the answer rests: {found.obstacle}."]
    if found.verdict == "no word":
        return [
            f"No word matters by itself in {_inputs(found)}: of {tried}, none changed the answer, "
            f"or moved its score by more than {percent(NEGLIGIBLE)}."
        ]
    opening = _in_brief(found)
    evidence = _localised(found) if found.verdict == "localised" else _spread(found)
    changes = f"Of {tried}, {found.changes or 'none'} changed the answer."
    return [f"{opening[0].upper()}{opening[1:]}.", *evidence, changes]


def _localised(found: Attribution) -> list[str]:
    stretch = found.stretch
    controls = f"an even spread would put {percent(stretch.words)}"
    if not math.isnan(found.untrained_weight):
        controls += f", and an untrained network puts {percent(found.untrained_weight)}"
    sentences = [
        f"In {_inputs(found)}, {percent(stretch.weight)} of the effect of replacing a word lies "
        f"there ({controls})."
    ]
    if len(found.inputs) > 1 and len(found.lengths) == 1:
        sentences.append("As they have one length, that place may be fixed to either end.")
    return sentences


def _spread(found: Attribution) -> list[str]:
    stretch, top = found.stretch, found.heaviest
    sentences = [
        f"In {_inputs(found)}, it takes {percent(stretch.words)} of the words to cover "
        f"{percent(stretch.weight)} of the effect of replacing one."
    ]
    if top.weight >= STANDS_OUT * top.words:
        sentences.append(
            f"The most, {percent(top.weight)}, is on {_place(top)}, where an even spread would put "
            f"{percent(top.words)}."
        )
    return sentences


def _inputs(found: Attribution) -> str:
    size = counted(found.lengths[-1], "token")
    if len(found.lengths) > 1:
        size = f"{found.lengths[0]} to {size}"
    return f"{counted(len(found.inputs), 'input')} of {size}"


def _place(stretch: Span) -> str:
    first, last = stretch.first, stretch.last
    if first == 0:
        side = "first" if stretch.anchor == "start" else "last"
        return f"the {side} {last + 1} tokens" if last else f"the {side} token"
    if stretch.anchor == "start":
        span = f"token {first + 1}" if first == last else f"tokens {first + 1} to {last + 1}"
        return f"{span} from the start"
    if first == last:
        return f"the token {counted(first, 'place')} before the last"
    return f"the tokens {first} to {last} places before the last"


def _other_methods(found: Attribution) -> list[str]:
    sentences = []
    gradients = found.agreement("integrated_gradients", "substitution")
    if not math.isnan(gradients.same):
        sentences.append(
            "Integrated gradients picks the same word as replacement does for "
            f"{percent(gradients.same)} of output tokens (chance {percent(gradients.chance)})."
        )
    if found.attends:
        same = found.agreement("substitution", "attention").same
        verb = "does so" if sentences else "picks the same word as replacement does"
        if not math.isnan(same):
            sentences.append(f"Attention {verb} for {percent(same)}.")
    if not math.isfinite(found.error):
        sentences.append("The gradients overflow, so integrated gradients tells nothing.")
    elif found.error > LARGE_ERROR:
        sentences.append(
            f"Integrated gradients has not converged (error {percent(found.error)}); raise --steps."
        )
    return sentences


def _sampled(found: Attribution) -> list[str]:
    workload, whole = found.workload, found.whole
    cuts = []
    if len(workload.inputs) < len(whole.inputs):
        cuts.append(f"a random {len(workload.inputs)} of {len(whole.inputs)} inputs")
    if workload.positions:
        cuts.append(f"a random {counted(workload.positions, 'position')}")
    if workload.substitutes < whole.substitutes:
        cuts.append(f"{counted(workload.substitutes, 'substitute')} for a word")
    if workload.output_tokens:
        cuts.append(
            f"a random {workload.output_tokens} output tokens an input for integrated gradients"
        )
    if not cuts:
        return []
    return [
        f"To keep to a budget of {found.budget:,} tokens, it took {', and '.join(cuts)}; "
        f"--budget {found.full_cost} would leave nothing out."
    ]


def headline(runs: Sequence[Attribution]) -> str:
    (commonest, most), *others = Counter(map(_in_brief, runs)).most_common()
    sentences = [f"In {most} of {len(runs)} networks, {commonest}."]
    sentences += [f"In {count}, {outcome}." for outcome, count in others]
    same = Estimate.of_scores(
        each.agreement("integrated_gradients", "substitution").same for each in runs
    )
    errors = [each.error for each in runs if math.isfinite(each.error)]
    if same.n and errors:
        sentences.append(
            "Integrated gradients picks the same word as replacement does for "
            f"{percent(same.mean)} of output tokens{interval_of(same, percent)}. Its largest "
            f"convergence error is {percent(max(errors))}."
        )
    if overflowing := len(runs) - len(errors):
        sentences.append(f"In {overflowing}, the gradients overflow.")
    if cut := sum(each.workload != each.whole for each in runs):
        sentences.append(
            f"For {counted(cut, 'network')} it took a sample, to keep to a budget of "
            f"{runs[0].budget:,} tokens."
        )
    return " ".join(sentences)


def _in_brief(found: Attribution) -> str:
    if found.verdict == "cannot tell":
        return "it cannot tell where the answer rests"
    if found.verdict == "no word":
        return "no word of the inputs tried matters by itself"
    subject = "answer" if found.is_of_answer else "answer's score"
    if found.verdict == "spread":
        return f"no short stretch of the input is all that the {subject} rests on"
    return f"the {subject} rests mostly on {_place(found.stretch)}"


def method(options: AttributionOptions) -> str:
    return (
        "For each token that the network wrote, we attributed its logit, less the mean logit, to "
        "the input words, feeding a decoder its own output. Integrated gradients (captum; "
        f"{options.steps} Gauss–Legendre points) and occlusion used zero embeddings as the "
        f"baseline. Substitution replaced a word with up to {MOST_SUBSTITUTES} others (seed "
        f"{options.seed}). Where the task has kinds of word, these were of its kind and function "
        "words were not scored; otherwise they were any. A position's weight is the sum of its "
        "absolute scores over all inputs and substitutes. The untrained network was scored for the "
        f"same tokens. The methods put at most {options.budget:,} tokens through each network."
    )
