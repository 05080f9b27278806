"""A run's figures, as its JSON has them."""

from typing import Any

from probe.analysis.attention.antecedent_heads import AntecedentHeads
from probe.analysis.attention.heads import NOTICEABLE, HeadScores
from probe.analysis.attention.measure import AttentionMeasures
from probe.results.parts import HeatMap


def summary(found: AttentionMeasures) -> dict[str, Any]:
    figures: dict[str, Any] = {
        "antecedent_weight": None,
        "peak_weight": found.peak,
        "heat_maps": [_heat_map(heat) for heat in found.featured if found.asked],
    }
    if found.featured:
        figures["uniform_peak_weight"] = found.uniform_peak
    if study := found.antecedents:
        figures |= {
            "antecedent_weight": study.weight("withheld"),
            "uniform_weight": study.uniform_weight,
            "trained_weight": study.weight("trained"),
            "non_reflexive_weight": study.weight("non-reflexive"),
            "withheld_accuracy": study.withheld_accuracy,
            "causal": study.causal or None,
        }
    if found.heads:
        figures |= _of_heads(found, found.heads)
    return figures


def _of_heads(found: AttentionMeasures, heads: HeadScores) -> dict[str, Any]:
    asked_maps = found.head_maps if found.asked else []
    by_site: dict[str, dict[str, Any]] = {
        head.site.name: {
            "site": head.site.name,
            "peak_weight": head.peak,
            "evened": head.evened,
            "heat_maps": [_heat_map(maps[head.site.name]) for maps in asked_maps],
        }
        for head in heads.each
    }
    figures: dict[str, Any] = {
        "score": {
            "measure": heads.measure,
            "untouched": heads.untouched,
            "all_evened": heads.all_evened,
            "inputs": heads.inputs,
            "noticeable": NOTICEABLE,
            "needs_one_head": bool(heads.needed),
        },
        "needed_heads": [head.site.name for head in heads.needed],
        "antecedent_heads": None,
    }
    if study := found.antecedent_heads:
        figures["antecedent_heads"] = [head.site.name for head in study.found]
        figures["antecedent_masks"] = _masks(study)
        for head in study.each:
            own = {name: value for name, value in vars(head).items() if name != "site"}
            by_site[head.site.name]["antecedent"] = own
    return figures | {"heads": list(by_site.values())}


def _masks(study: AntecedentHeads) -> dict[str, Any]:
    sides = {head.site.side for head in study.found}
    return {
        "found": bool(sides),
        "found_in_encoder": "encoder" in sides,
        "found_in_decoder": "decoder" in sides,
        "sentences": study.sentences,
        "heads_looking": len(study.looking),
        "heads_standing_in": study.standing_in,
        "heads_without_effect": len(study.looking) - len(study.found),
        "untouched": study.untouched,
        "all_masked": study.all_masked,
        "all_verb_masked": study.all_verb_masked,
        "with_distractor": study.with_a_distractor,
        "matter_together": study.matter_together,
    }


def _heat_map(heat: HeatMap) -> dict[str, Any]:
    return {
        "input": heat.label,
        "source": heat.columns,
        "output": heat.rows,
        "weights": heat.values,
    }
