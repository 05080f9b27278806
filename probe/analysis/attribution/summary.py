"""A run's figures, as its JSON has them."""

from dataclasses import asdict
from typing import Any

from probe.analysis.attribution.measure import METHODS
from probe.analysis.attribution.places import Span
from probe.analysis.attribution.scores import NEGLIGIBLE, Attribution


def summary(found: Attribution) -> dict[str, Any]:
    agreement = found.agreement("integrated_gradients", "substitution")
    stretch, heaviest = None, None
    if found.verdict in ("localised", "spread"):
        stretch = _span(found.stretch) | {"untrained_weight": found.untrained_weight}
        heaviest = _span(found.heaviest)
    return {
        "verdict": found.verdict,
        "stretch": stretch,
        "heaviest": heaviest,
        "input_lengths": found.lengths,
        "replacements": found.replacements,
        "changed_answers": found.changes,
        "negligible": NEGLIGIBLE,
        "sampled": {
            "budget": found.budget,
            "budget_for_all": found.full_cost,
            "inputs": len(found.workload.inputs),
            "of_inputs": len(found.whole.inputs),
            "substitutes": found.workload.substitutes,
            "output_tokens": found.workload.output_tokens,
            "positions": found.workload.positions,
        },
        "convergence_error": found.error,
        "method_agreement": agreement.same,
        "chance_agreement": agreement.chance,
        "methods": {method: _of_method(found, method) for method in METHODS},
        "attributions": _every_score(found),
    }


def _span(span: Span) -> dict[str, Any]:
    return asdict(span) | {"counted_from_one": [span.first + 1, span.last + 1]}


def _of_method(found: Attribution, method: str) -> dict[str, Any]:
    profile = found.profile(method, "start")
    is_noise = method == "substitution" and found.verdict == "no word"
    is_partial = method != "integrated_gradients" and found.workload.positions is not None
    has_top = not (profile.empty or is_noise or is_partial)
    return {
        "top_position": int(profile.idxmax()) if has_top else None,
        "untrained_agreement": found.agreement(method, method, untrained=True).same,
        "attention_agreement": found.agreement(method, "attention").same if found.attends else None,
    }


def _every_score(found: Attribution) -> list[dict[str, Any]]:
    """An input that was left out keeps its place, so that the list lines up with those given."""
    explained = dict(zip(found.workload.inputs, found.inputs, strict=True))
    rows = []
    for index, tokens in enumerate(found.asked):
        row: dict[str, Any] = dict.fromkeys(["source", "output", *found.inputs[0].scores])
        if each := explained.get(index):
            row = {"source": each.source, "output": each.output}
            row |= {method: scores.tolist() for method, scores in each.scores.items()}
        rows.append({"input": " ".join(tokens)} | row)
    return rows
