"""The words, figures and tables for a model with several heads."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from probe.analysis.attention.antecedent_heads import (
    DROP,
    IN_SOME,
    MOST,
    TIMES_UNIFORM,
    AntecedentHead,
    AntecedentHeads,
)
from probe.analysis.attention.heads import ADDED, NOTICEABLE, Heads
from probe.errors import listing
from probe.models.sites import Site
from probe.results import figures
from probe.results.parts import Chart, HeatMap, Table
from probe.results.statistics import Estimate, counted

ACROSS, PANELS_IN_A_CHART = 4, 16
MOST_NAMED = 3
KINDS = {
    ("encoder", "encoder"): "Where each head looks within the input",
    ("decoder", "encoder"): "Where each of the decoder's heads looks in the input",
    ("decoder", "decoder"): "Where each of the decoder's heads looks in its own output",
}
USES = {
    "needed": "matters",
    "stands-in": "matters with others masked",
    "none-shown": "no effect shown",
    "untested": "cannot be masked",
}


def name_of(site: Site) -> str:
    return site.name.removesuffix("/attention")


def about_heads(heads: Heads) -> str:
    if heads.all_evened is None:
        return "Some of its heads cannot be edited, so whether the answers need them is not known."
    score = "surprisal, in bits a token," if heads.in_bits else "accuracy"
    whole = (
        f"With the attention of all {counted(len(heads.each), 'head')} spread evenly, {score} on "
        f"{heads.inputs} {heads.split} inputs goes from {heads.untouched:.2f} to "
        f"{heads.all_evened:.2f}."
    )
    if not (needed := heads.needed):
        return f"{whole} Evening out any one head alone costs less than {NOTICEABLE}."
    return (
        f"{whole} Evening out one head alone costs {NOTICEABLE} or more for {len(needed)} of them, "
        f"and most for {name_of(needed[0].site)}, which leaves {needed[0].evened:.2f}."
    )


def about_antecedents(study: AntecedentHeads) -> str:
    looking = [head for head in study.each if head.looks]
    found = [head for head in looking if head.is_found]
    sentences = [_which_heads(study, looking, found)]
    if any(head.use == "untested" for head in looking):
        sentences.append("Not all of these can be masked.")
    elif looking:
        sentences.append(
            f"The antecedent is written for {study.untouched:.0%} of {study.sentences} "
            f"reflexives, for {study.all_masked:.0%} with it masked in every head that looks at "
            f"it, and for {study.all_verb_masked:.0%} with the verb masked there instead."
        )
    if others := [head for head in study.each if head.use == "needed" and not head.looks]:
        sentences.append(f"Without singling it out, {_names(others)} needs to see it.")
    if looking:
        sentences.append("In these sentences the antecedent is also the first word.")
    if found and not math.isnan(study.with_a_distractor):
        weights = listing(f"{head.distractor_weight:.2f}" for head in found)
        sentences.append(
            f"With another name nearby, the weight on it in {_names(found)} is {weights}, and it "
            f"is written for {study.with_a_distractor:.0%}."
        )
    return " ".join(sentences)


def _which_heads(
    study: AntecedentHeads, looking: Sequence[AntecedentHead], found: Sequence[AntecedentHead]
) -> str:
    if not looking:
        return (
            "No head singles out the antecedent, either at the reflexive or as its argument is "
            "written."
        )
    if not found:
        outcome = (
            "matters, but only in several at once" if study.matter_together else "shows no effect"
        )
        tested = all(head.use != "untested" for head in looking)
        ending = f"; masking it there {outcome}." if tested else "."
        return f"The antecedent is looked at by {_names(looking, True)}{ending}"
    first = f"The output depends on attention to the antecedent in {_names(found, True)}."
    if spare := sum(head.use == "stands-in" for head in found):
        first += f" For {spare} of these, that shows only once other heads are masked too."
    if rest := [head for head in looking if not head.is_found]:
        return f"{first} It is also looked at by {_names(rest, True)}, with no effect shown."
    return first


def heads_over_seeds(seeds: Sequence[Heads]) -> str:
    score = "surprisal" if seeds[0].in_bits else "accuracy"
    if not (edited := [heads for heads in seeds if heads.all_evened is not None]):
        return about_heads(seeds[0])
    return (
        f"Over {len(edited)} networks, {score} is {Estimate.of(h.untouched for h in edited)}, and "
        f"{Estimate.of(h.all_evened or 0 for h in edited)} with every head's attention spread "
        f"evenly. In {sum(bool(h.needed) for h in edited)} of them, evening out one head alone "
        f"costs {NOTICEABLE} or more."
    )


def antecedents_over_seeds(seeds: Sequence[AntecedentHeads]) -> str:
    sides = [{head.site.side for head in study.each if head.is_found} for study in seeds]
    return (
        f"In {sum(map(bool, sides))} of {len(seeds)} networks, some head looks at the antecedent "
        f"and masking it there matters: in the encoder of {sum('encoder' in s for s in sides)}, "
        f"and in the decoder of {sum('decoder' in s for s in sides)}. Masking it in all the heads "
        f"that look at it matters in {sum(study.matter_together for study in seeds)}."
    )


def _names(heads: Sequence[AntecedentHead], with_weights: bool = False) -> str:
    if with_weights and len(heads) > MOST_NAMED:
        weights = [head.weight for head in heads]
        sides = " and ".join(dict.fromkeys(head.site.side for head in heads))
        return (
            f"{len(heads)} heads of the {sides} (weights {min(weights):.2f} to {max(weights):.2f})"
        )
    if not with_weights:
        return listing([name_of(head.site) for head in heads])
    return listing([f"{name_of(head.site)} (weight {head.weight:.2f})" for head in heads])


def heads_table(heads: Heads) -> Table:
    score = "Surprisal" if heads.in_bits else "Accuracy"
    rows = [(name_of(head.site), head.peak, head.evened) for head in heads.each]
    frame = pd.DataFrame(rows, columns=["Head", "Largest weight", f"{score} when evened out"])
    caption = (
        f"One head at a time gives the same weight to all that it can see. Untouched, "
        f"{score.lower()} is {heads.untouched:.2f}. A head that costs nothing alone may be doing "
        "what another does too, and an even head still passes on the mean of what it sees."
    )
    return Table("heads", "Which heads do the answers need?", caption, frame)


def antecedents_table(study: AntecedentHeads) -> Table:
    frame = pd.DataFrame(
        {
            "Head": name_of(head.site),
            "On the antecedent": head.weight,
            "On another subject": head.non_reflexive_weight,
            "Masked": head.masked,
            "Verb masked": head.verb_masked,
            "The mask": USES[head.use],
        }
        for head in study.each
    )
    caption = (
        "An encoder's heads are read at the reflexive, and a decoder's as it writes the argument. "
        f"A head looks at the antecedent from {TIMES_UNIFORM} times the uniform weight, "
        f"or with {MOST} on it in {IN_SOME:.0%} of the sentences. “Another subject” is that of "
        "a sentence whose object is another name: a head that looks there as much is not "
        "particular to reflexives. The next two "
        "columns give the share of reflexives whose antecedent is written, which untouched is "
        f"{study.untouched:.2f}; a mask matters if it costs {DROP} more than that of the verb."
    )
    return Table("antecedent-heads", "Which heads look at the antecedent?", caption, frame)


def grids(sites: Sequence[Site], maps: Mapping[str, HeatMap], number: int) -> list[Chart]:
    """Every head's map of one input."""
    charts = []
    for (side, over), title in KINDS.items():
        own = [site for site in sites if (site.side, site.over) == (side, over)]
        for first in range(0, len(own), PANELS_IN_A_CHART):
            panels = {s.module: maps[s.name] for s in own[first : first + PANELS_IN_A_CHART]}
            name = f"heads-{number}-{side}-over-{over}-{first // PANELS_IN_A_CHART + 1}"
            charts.append(_grid(name, title, panels))
    return charts


def _grid(name: str, title: str, panels: Mapping[str, HeatMap]) -> Chart:
    across, down = min(ACROSS, len(panels)), math.ceil(len(panels) / ACROSS)
    first = next(iter(panels.values()))

    def draw(figure: Any) -> None:
        for index, (label, heat) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(down, across, index)
            columns = ["(added)" if name == ADDED else name for name in heat.columns]
            figures.heat_map(axes, replace(heat, columns=columns), numbers="", most_labels=16)
            axes.images[0].set_clim(0, 1)
            axes.set_title(label)
            axes.tick_params(labelsize=7.5, length=0)
            for text in axes.get_xticklabels():
                text.set(rotation=90, ha="center")
        figure.colorbar(axes.images[0], ax=figure.axes, label="weight", shrink=0.8, aspect=30)

    caption = f"For “{first.label}”. Rows attend to columns."
    if any(ADDED in heat.columns for heat in panels.values()):
        caption += " A start token is under “added”."
    return Chart(name, title, caption, draw, (1.0 + 1.9 * across, 2.3 * down))
