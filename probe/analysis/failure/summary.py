"""A classifier's figures, as its JSON has them."""

from typing import Any

from probe.analysis.failure import contest
from probe.analysis.failure.measure import Failure
from probe.analysis.failure.rungs import ENOUGH, Rung


def summary(found: Failure) -> dict[str, Any]:
    chosen, strategy = found.chosen, found.strategy
    is_constant = strategy == "majority"
    window = chosen and chosen.window
    right, inputs = found.counts()
    return {
        "strategy": strategy,
        "suffix_length": window if strategy == "suffix" else None,
        "prefix_length": window if strategy == "prefix" else None,
        "fit": chosen and chosen.fit,
        "rivals": list(map(_named, found.survivors)) if strategy == "cannot-tell" else None,
        "task_allows": list(map(_named, found.allowed)),
        "accuracy": found.accuracy,
        "right": right,
        "inputs": inputs,
        "balanced": found.balanced,
        "chance": found.chance,
        "complexities": found.complexities,
        "constant_answer": found.constant if is_constant else None,
        "is_training_majority": found.constant == found.training_majority if is_constant else None,
        "majority_margin": found.majority_margin,
        "merged_classes": chosen and chosen.partition,
        "within_groups": _within_groups(chosen) if chosen else [],
        "by_complexity": [_at_complexity(found, level) for level in found.complexities],
        "required_fit": ENOUGH,
        "explanations": list(map(_tested, found.rungs)),
        "best_two_rivals": _best_two(found.rivals),
    }


def _named(rung: Rung) -> dict[str, Any]:
    return {"strategy": rung.strategy, "length": rung.window, "fit": rung.fit}


def _tested(rung: Rung) -> dict[str, Any]:
    followed, telling = rung.followed or (None, None)
    return _named(rung) | {"fits": rung.fits, "telling_inputs": telling, "followed": followed}


def _at_complexity(found: Failure, complexity: int) -> dict[str, int]:
    right, inputs = found.counts(complexity)
    return {"complexity": complexity, "right": right, "inputs": inputs}


def _within_groups(rung: Rung) -> list[dict[str, Any]]:
    return [
        {
            "group": each.group,
            "inputs": each.inputs,
            "right": each.right,
            "by_chance": round(each.by_chance),
        }
        for each in rung.within
    ]


def _best_two(rivals: list[Rung]) -> list[int] | None:
    """On how many inputs the network goes by the best alone, and by the second alone."""
    return list(contest.score(*rivals[:2])) if len(rivals) > 1 else None
