"""The sentences of an `attribution` report."""

import math
from collections import Counter
from collections.abc import Sequence

from probe.analysis.attribution.measure import AttributionOptions
from probe.analysis.attribution.places import Stretch, heaviest_position
from probe.analysis.attribution.scores import NEGLIGIBLE, Attribution
from probe.analysis.tools.substitution import MOST_SUBSTITUTES
from probe.results.statistics import Estimate, counted

LARGE_ERROR = 0.05
STANDS_OUT = 2
"""A position is named if it has this many times the weight that an even spread would give it."""


def finding(found: Attribution) -> str:
    sentences = _where(found)
    if found.verdict != "no word":
        sentences += _other_methods(found)
    return " ".join([*sentences, *_sampled(found)])


def _where(found: Attribution) -> list[str]:
    lengths = sorted({each.words for each in found.inputs})
    size = counted(lengths[-1], "token")
    if len(lengths) > 1:
        size = f"{lengths[0]} to {size}"
    inputs = f"{counted(len(found.inputs), 'input')} of {size}"
    tried = counted(found.replacements, "replacement")
    if found.verdict == "cannot tell":
        return [f"Cannot tell where in the input the answer rests: {found.obstacle}."]
    if found.verdict == "no word":
        return [
            f"No word matters by itself in {inputs}: of {tried} of one word, none changed the "
            f"answer, or moved its score by more than {NEGLIGIBLE:.0%}."
        ]

    stretch, weights = found.stretch, found.weights("substitution")
    subject = "answer" if found.is_of_answer else "answer's score"
    if found.verdict == "localised":
        untrained = stretch.share_of(found.weights("substitution", untrained=True))
        control = "" if math.isnan(untrained) else f"; untrained {untrained:.0%}"
        sentences = [
            f"The {subject} rests mostly on {place(stretch)}. In {inputs}, substitution puts "
            f"{stretch.weight:.0%} of the weight there (an even spread {stretch.words:.0%}"
            f"{control})."
        ]
        if len(found.inputs) > 1 and len(lengths) == 1:
            sentences.append("As they have one length, that place may be fixed to either end.")
    else:
        sentences = [
            f"No short stretch of the input is all that the {subject} rests on. In {inputs}, the "
            f"shortest with {stretch.weight:.0%} of substitution's weight has {stretch.words:.0%} "
            "of the words."
        ]
        top = heaviest_position(weights)
        if top.weight >= STANDS_OUT * top.words:
            sentences.append(
                f"The most, {top.weight:.0%}, is on {place(top)} (an even spread {top.words:.0%})."
            )
    return [*sentences, f"Of {tried} of one word, {found.changes or 'none'} changed the answer."]


def place(stretch: Stretch) -> str:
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
    pair = found.agreement("integrated_gradients", "substitution")
    if not math.isnan(pair["same"]):
        sentences.append(
            f"Integrated gradients picks the same word as substitution for {pair['same']:.0%} of "
            f"output tokens (chance {pair['chance']:.0%})."
        )
    if "attention" in found.inputs[0].scores:
        same = found.agreement("substitution", "attention")["same"]
        verb = "does so" if sentences else "picks the same word as substitution"
        if not math.isnan(same):
            sentences.append(f"Attention {verb} for {same:.0%}.")
    if not math.isfinite(found.error):
        sentences.append("The gradients overflow, so integrated gradients tells nothing.")
    elif found.error > LARGE_ERROR:
        sentences.append(
            f"Integrated gradients has not converged (error {found.error:.0%}); raise --steps."
        )
    return sentences


def _sampled(found: Attribution) -> list[str]:
    plan, whole = found.plan, found.whole
    cuts = []
    if len(plan.inputs) < len(whole.inputs):
        cuts.append(f"a random {len(plan.inputs)} of {len(whole.inputs)} inputs")
    if plan.positions:
        cuts.append(f"a random {counted(plan.positions, 'position')}")
    if plan.substitutes < whole.substitutes:
        cuts.append(f"{counted(plan.substitutes, 'substitute')} for a word")
    if plan.output_tokens:
        cuts.append(
            f"a random {plan.output_tokens} output tokens an input for integrated gradients"
        )
    if not cuts:
        return []
    return [
        f"To keep to a budget of {found.budget:,} tokens, it took {', and '.join(cuts)}; "
        f"--budget {found.full_cost} would leave nothing out."
    ]


def headline(runs: Sequence[Attribution]) -> str:
    outcomes = Counter(map(_in_brief, runs)).most_common()
    tally = "; ".join(f"in {count}, {outcome}" for outcome, count in outcomes)
    sentences = [f"Of {len(runs)} networks: {tally}."]
    same = Estimate.of_scores(
        each.agreement("integrated_gradients", "substitution")["same"] for each in runs
    )
    if same.n:
        sentences.append(
            f"Integrated gradients and substitution pick the same word for {same} of output "
            f"tokens. The largest convergence error is {max(each.error for each in runs):.1%}."
        )
    if cut := sum(each.plan != each.whole for each in runs):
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
    return f"the {subject} rests mostly on {place(found.stretch)}"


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
