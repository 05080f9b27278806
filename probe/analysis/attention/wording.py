"""The sentences of an `attention` report."""

import math
from collections import Counter
from collections.abc import Sequence

from scipy.stats import spearmanr

from probe.analysis.attention.antecedent_heads import AntecedentHead, AntecedentHeads
from probe.analysis.attention.antecedents import Antecedents
from probe.analysis.attention.heads import NOTICEABLE, HeadScores, head_name
from probe.analysis.attention.measure import AttentionMeasures, AttentionOptions
from probe.analysis.tools.phrases import interval_of
from probe.results.rounding import decimal, percent
from probe.results.statistics import Estimate
from probe.results.wording import all_of, joined

MOST_NAMED = 3
FEWEST_TO_CORRELATE = 5
LEAST_RANGE = 0.01
"""Of a measure over runs, for it to be correlated with another."""
SIGNIFICANT = 0.05


def finding(found: AttentionMeasures) -> str:
    if found.antecedent_heads:
        return _about_antecedent_heads(found.antecedent_heads)
    if found.heads:
        return _about_heads(found.heads)
    if found.antecedents:
        return _about_antecedents(found.antecedents)
    return (
        f"At each step the decoder puts {percent(found.peak)} of its attention on one word, on "
        f"average, where an even spread would put {percent(found.uniform_peak)}. Attention alone "
        "is no explanation: `probe analyze attribution` tests what the output rests on."
    )


def _about_antecedents(study: Antecedents) -> str:
    looks = (
        "When it writes the argument of a reflexive that was withheld from training, the decoder "
        f"puts {percent(study.weight('withheld'))} of its attention on the antecedent. An even "
        f"spread would put {percent(study.uniform_weight)} there, and the subject gets "
        f"{percent(study.weight('non-reflexive'))} when the object is another name."
    )
    if not (causal := study.causal):
        return (
            f"{looks} Whether that matters was not tested: the named submodule only reports these "
            "weights, so they cannot be edited."
        )
    return (
        f"{looks} It writes the antecedent for {percent(causal['withheld_untouched'])} of those "
        f"reflexives, and for {percent(causal['withheld_antecedent_masked'])} once that attention "
        "is masked. Where the object is another name, forcing attention onto the subject makes it "
        f"write the subject in {percent(causal['other_object_forced_to_subject'])} of sentences."
    )


def _about_heads(heads: HeadScores) -> str:
    if heads.all_evened is None:
        return "Some of its heads cannot be edited, so whether the answers need them is not known."
    whose = f"{all_of(len(heads.each))} heads" if heads.each[1:] else "its one head"
    together = (
        f"With the attention of {whose} spread evenly, {_score_name(heads)} on "
        f"{heads.inputs} {heads.split} inputs goes from {decimal(heads.untouched)} to "
        f"{decimal(heads.all_evened)}."
    )
    if not heads.each[1:]:
        return together
    if not (needed := heads.needed):
        return f"{together} Evening out any one head alone costs less than {decimal(NOTICEABLE)}."
    costliest = needed[0]
    assert costliest.evened is not None
    return (
        f"{together} Evening out one head alone costs {decimal(NOTICEABLE)} or more for "
        f"{len(needed)} of them, and most for {head_name(costliest.site)}, which leaves "
        f"{decimal(costliest.evened)}."
    )


def _score_name(heads: HeadScores) -> str:
    return "surprisal, in bits a token," if heads.in_bits else "accuracy"


def _about_antecedent_heads(study: AntecedentHeads) -> str:
    sentences = _which_heads(study)
    if any(head.use == "untested" for head in study.looking):
        sentences.append("Not all of these can be masked.")
    elif study.looking:
        sentences.append(
            f"The antecedent is written for {percent(study.untouched)} of {study.sentences} "
            f"reflexives, for {percent(study.all_masked)} with it masked in every head that looks "
            f"at it, and for {percent(study.all_verb_masked)} with the verb masked there instead."
        )
    if others := [head for head in study.each if head.use == "needed" and not head.looks]:
        sentences.append(f"Masking it also matters in {_names(others)}, without being singled out.")
    if study.looking:
        sentences.append("In these sentences the antecedent is also the first word.")
    if study.found and not math.isnan(study.with_a_distractor):
        weights = joined(decimal(head.distractor_weight) for head in study.found)
        sentences.append(
            f"With another name nearby, the weight on the antecedent in {_names(study.found)} is "
            f"{weights}, and the antecedent is written for {percent(study.with_a_distractor)}."
        )
    return " ".join(sentences)


def _which_heads(study: AntecedentHeads) -> list[str]:
    if not study.looking:
        return [
            "No head singles out the antecedent, either at the reflexive or as its argument is "
            "written."
        ]
    if not study.found:
        looked_at = f"The antecedent is looked at by {_with_weights(study.looking)}"
        if any(head.use == "untested" for head in study.looking):
            return [f"{looked_at}."]
        if study.matter_together:
            return [f"{looked_at}; masking it there matters, but only in several at once."]
        return [f"{looked_at}; masking it there shows no effect."]
    sentences = [
        f"The output depends on attention to the antecedent in {_with_weights(study.found)}."
    ]
    if study.standing_in:
        sentences.append(
            f"For {study.standing_in} of these, that shows only once other heads are masked too."
        )
    if rest := [head for head in study.looking if not head.is_found]:
        sentences.append(f"It is also looked at by {_with_weights(rest)}, with no effect shown.")
    return sentences


def _names(heads: Sequence[AntecedentHead]) -> str:
    return joined(head_name(head.site) for head in heads)


def _with_weights(heads: Sequence[AntecedentHead]) -> str:
    if len(heads) <= MOST_NAMED:
        return joined(f"{head_name(head.site)} (weight {decimal(head.weight)})" for head in heads)
    weights = [head.weight for head in heads]
    sides = joined(dict.fromkeys(head.site.side for head in heads))
    span = f"{decimal(min(weights))} to {decimal(max(weights))}"
    return f"{len(heads)} heads of the {sides} (weights {span})"


def headline(runs: Sequence[AttentionMeasures]) -> str:
    if of_heads := [found.antecedent_heads for found in runs if found.antecedent_heads]:
        return _antecedent_heads_over_seeds(of_heads)
    if heads := [found.heads for found in runs if found.heads]:
        return _heads_over_seeds(heads)
    if studies := [found.antecedents for found in runs if found.antecedents]:
        weight = Estimate.of_scores(study.weight("withheld") for study in studies)
        accuracy = Estimate.of_scores(study.withheld_accuracy for study in studies)
        return (
            f"Over {len(runs)} networks, the weight on a withheld antecedent as the decoder writes "
            f"the reflexive's argument is {_mean(weight)}. Accuracy on those reflexives is "
            f"{_mean(accuracy)}. {correlation(studies, with_figures=False)}"
        )
    peak = Estimate.of_scores(found.peak for found in runs)
    return (
        f"Over {len(runs)} networks, the word that gets most of the decoder's attention at a step "
        f"has a weight of {_mean(peak)}."
    )


def _mean(estimate: Estimate) -> str:
    return f"{decimal(estimate.mean)}{interval_of(estimate)}"


def _heads_over_seeds(seeds: Sequence[HeadScores]) -> str:
    if not (edited := [heads for heads in seeds if heads.all_evened is not None]):
        return _about_heads(seeds[0])
    estimated = Estimate.of_bits if seeds[0].in_bits else Estimate.of_scores
    untouched = estimated(heads.untouched for heads in edited)
    evened = estimated(each.all_evened for each in edited if each.all_evened is not None)
    needing_one = sum(bool(heads.needed) for heads in edited)
    return (
        f"Over {len(edited)} networks, {_score_name(seeds[0])} is {_mean(untouched)}. With every "
        f"head's attention spread evenly, it is {_mean(evened)}. In {needing_one or 'none'} of "
        f"them, evening out one head alone costs {decimal(NOTICEABLE)} or more."
    )


def _antecedent_heads_over_seeds(seeds: Sequence[AntecedentHeads]) -> str:
    sides = [{head.site.side for head in study.found} for study in seeds]
    if found := sum(map(bool, sides)):
        counts = Counter(side for each in sides for side in sorted(each))
        where = joined(f"in the {side} of {count}" for side, count in counts.items())
        sentences = [
            f"In {found} of {len(seeds)} networks, some head looks at the antecedent and masking "
            f"it there matters. Such a head is {where}."
        ]
    else:
        sentences = [
            f"In none of {len(seeds)} networks was a head shown both to look at the antecedent, "
            "and to matter when it is masked there."
        ]
    if together := sum(study.matter_together for study in seeds):
        sentences.append(f"Masking it in all the heads that look at it matters in {together}.")
    if untested := sum(any(h.use == "untested" for h in study.looking) for study in seeds):
        sentences.append(f"In {untested}, a head looks at it but cannot be masked.")
    return " ".join(sentences)


def correlation(studies: Sequence[Antecedents], with_figures: bool) -> str:
    """Whether the runs that put more weight on a withheld antecedent are the more accurate."""
    weights = [study.weight("withheld") for study in studies]
    accuracies = [study.withheld_accuracy for study in studies]
    if len(studies) < FEWEST_TO_CORRELATE:
        return "There are too few runs to say whether the two go together."
    if any(max(values) - min(values) < LEAST_RANGE for values in (weights, accuracies)):
        return "One of the two hardly varies, so it cannot be said whether they go together."
    result = spearmanr(weights, accuracies)
    if result.pvalue < SIGNIFICANT:
        direction = "more" if result.statistic > 0 else "less"
        sentence = f"The runs that put more weight there tend to be {direction} accurate"
    else:
        sentence = "These runs do not settle whether the two go together"
    if not with_figures:
        return f"{sentence}."
    p_value = "p < 0.001" if result.pvalue < 0.001 else f"p = {decimal(result.pvalue)}"
    return f"{sentence} (rank correlation {decimal(result.statistic)}, {p_value})."


def method(options: AttentionOptions) -> str:
    return (
        "Heat maps show the attention weights while the network decodes freely; in probe's own "
        "encoder-decoders the source has an end token too. "
        "For reflexives, the weight on the antecedent "
        "was taken at the step that writes the second argument, with the teacher forced. In the "
        "causal tests, made where the weights can be edited, "
        "the network decoded freely, and at that step alone one word's weight was "
        "set to zero and the rest rescaled, or all the weight was put on the subject. Where there "
        "are several heads, each was also masked by itself, and each had its attention spread "
        "evenly over all that it can see."
    )
