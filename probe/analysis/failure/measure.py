"""Which strategy explains a classifier's answers on inputs that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.failure import ladder
from probe.analysis.failure.ladder import Explanation, Item, Partition
from probe.analysis.tools.base import Options
from probe.analysis.tools.classifying import as_classifier
from probe.analysis.tools.substitution import substituted
from probe.errors import NotApplicable
from probe.runs.run import Run
from probe.settings import option
from probe.tasks.grammar import spell

ENOUGH = 0.85
FEWEST_HELD_OUT = 6
LOPSIDED = 2 / 3
LONGEST_SUFFIX = 8
SUBSTITUTED_INPUTS = 60
EXAMPLES = 8


@dataclass(frozen=True)
class FailureOptions(Options):
    count: int = option(600, "Most inputs at each complexity.", minimum=30, maximum=100_000)


@dataclass(frozen=True)
class Rung:
    strategy: str
    label: str
    fits: list[float]
    """At each complexity."""
    task_accuracy: float = np.nan
    suffix_length: int | None = None
    explanation: Explanation | None = None

    @property
    def fit(self) -> float:
        combine = np.min if self.strategy == "merged-classes" else np.nanmean
        return float(combine(self.fits))


@dataclass(frozen=True)
class Failure:
    rungs: list[Rung]
    chosen: Rung | None
    scored: dict[int, list[Item]]
    partition: Partition | None
    constant: str
    training_majority: str
    majority_margin: float
    forgetting: pd.DataFrame
    examples: pd.DataFrame

    @property
    def strategy(self) -> str:
        return self.chosen.strategy if self.chosen else "unexplained"

    @property
    def items(self) -> list[Item]:
        return [item for items in self.scored.values() for item in items]

    @property
    def accuracy(self) -> float:
        return next(rung.fit for rung in self.rungs if rung.strategy == "compositional")

    @property
    def chance(self) -> float:
        truths = np.unique([item.truth for item in self.items], return_inverse=True)[1]
        shares = np.bincount(truths, [item.weight for item in self.items])
        return float(shares.max() / shares.sum())


def measure(run: Run, options: FailureOptions) -> Failure:
    run, rng = as_classifier(run), np.random.default_rng(options.seed)
    fitting, scored = _divided(_held_out(run, options.count, rng))
    suffixes = range(1, min(max(scored), LONGEST_SUFFIX + 1))
    explanations = [ladder.constant(fitting), ladder.composition()]
    explanations += [ladder.suffix(length, fitting, run.network) for length in suffixes]
    rungs = [_rung(explanation, scored) for explanation in explanations]
    if partition := ladder.merged_classes(run.network.vocabulary.outputs, fitting, ENOUGH):
        label = " or ".join("{" + ", ".join(group) + "}" for group in partition)
        kappas = [ladder.kappa(partition, items) for items in scored.values()]
        rungs.append(Rung("merged-classes", f"only whether it is {label} (κ)", kappas))
    chosen = next((rung for rung in rungs if rung.fit >= ENOUGH), None)
    targets = Counter(example.target[0] for example in run.splits["train"])
    (majority, most), (_, second) = [*targets.most_common(2), ("", 0)][:2]
    longest = scored[max(scored)]
    return Failure(
        rungs,
        chosen,
        scored,
        partition,
        ladder.commonest_answer(fitting),
        majority,
        (most - second) / targets.total(),
        _forgetting(run, longest[:SUBSTITUTED_INPUTS], rng),
        _examples(longest, chosen.explanation if chosen else None),
    )


def summary(found: Failure) -> dict[str, Any]:
    is_constant = found.strategy == "majority"
    return {
        "strategy": found.strategy,
        "suffix_length": found.chosen and found.chosen.suffix_length,
        "fit": found.chosen and found.chosen.fit,
        "accuracy": found.accuracy,
        "chance": found.chance,
        "complexities": list(found.scored),
        "constant_answer": found.constant if is_constant else None,
        "is_training_majority": found.constant == found.training_majority if is_constant else None,
        "majority_margin": found.majority_margin,
        "merged_classes": found.partition if found.strategy == "merged-classes" else None,
    }


def _held_out(run: Run, count: int, rng: np.random.Generator) -> dict[int, list[Item]]:
    """Unseen inputs at the first two complexities, from the top trained one, that have any."""
    trained, grammar = {example.input for example in run.splits["train"]}, run.task.grammar
    top = run.trained_complexities[-1]
    pools: dict[int, list[Item]] = {}
    for complexity in range(top, top + 4):
        drawn = run.task.sample(complexity, count, rng)
        fresh = [e for e in drawn if e.input not in trained and run.network.takes(e.input)]
        fresh = [fresh[index] for index in rng.permutation(len(fresh))]
        if len(fresh) < FEWEST_HELD_OUT:
            continue
        outputs = run.network.outputs([example.input for example in fresh])
        items = [
            Item((grammar and grammar.parse(e.input)) or e.input, e.target[0], output[0])
            for e, output in zip(fresh, outputs, strict=True)
        ]
        pools[complexity] = items
        if len(pools) == 2:
            return pools
    within = "" if run.network.context is None else " within the model's context"
    raise NotApplicable(
        f"its task has fewer than {FEWEST_HELD_OUT} unseen inputs of each length{within}"
    )


def _divided(pools: dict[int, list[Item]]) -> tuple[list[Item], dict[int, list[Item]]]:
    """Items to fit on, and items to score.

    Where one class is most of the inputs, a constant would fit even a perfect network. Then
    every class is given the same weight, and the rare ones are kept for scoring.
    """
    counts = Counter(item.truth for items in pools.values() for item in items)
    if len(counts) == 1:
        raise NotApplicable("all unseen inputs have one answer, so a constant would be right too")
    lopsided = max(counts.values()) > LOPSIDED * counts.total()
    fitting: list[Item] = []
    scored: dict[int, list[Item]] = {}
    for complexity, items in pools.items():
        if lopsided:
            items = [replace(item, weight=1 / counts[item.truth]) for item in items]
            items.sort(key=lambda item: counts[item.truth] < 5 * FEWEST_HELD_OUT)
        spare = len(items) // 3 if scored or len(items) >= 5 * FEWEST_HELD_OUT else 0
        fitting, scored[complexity] = fitting + items[:spare], items[spare:]
    return fitting, scored


def _rung(explanation: Explanation, scored: dict[int, list[Item]]) -> Rung:
    fits = [explanation.fit(items) for items in scored.values()]
    accuracy = float(np.nanmean([explanation.task_accuracy(items) for items in scored.values()]))
    return Rung(
        strategy=explanation.strategy,
        label=explanation.label,
        fits=fits,
        task_accuracy=accuracy,
        suffix_length=explanation.suffix_length,
        explanation=explanation,
    )


def _forgetting(run: Run, items: Sequence[Item], rng: np.random.Generator) -> pd.DataFrame:
    """How often the answer changes when the content word so far from the end is replaced."""
    trials = []
    for item in items:
        tokens = spell(item.moves)
        variants = filter(
            None, (substituted(run, tokens, at, rng) for at in reversed(range(len(tokens))))
        )
        for distance, inputs in enumerate(variants):
            trials += [
                (distance, item, each, truth) for each in inputs if (truth := run.task.answer(each))
            ]
    outputs = run.network.outputs([tokens for _, _, tokens, _ in trials])
    rows = [
        (distance, output != (item.answer,), truth != (item.truth,))
        for (distance, item, _, truth), output in zip(trials, outputs, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["distance", "changes", "should"])
    return frame.groupby("distance", as_index=False).mean()


def _examples(items: Sequence[Item], explanation: Explanation | None) -> pd.DataFrame:
    """Mistakes first; and, of those, inputs that end alike, so that a suffix rule shows."""
    chosen = sorted(items, key=lambda item: (item.answer == item.truth, item.moves[::-1]))[
        :EXAMPLES
    ]
    columns = {
        "Input": [" ".join(item.moves) for item in chosen],
        "True answer": [item.truth for item in chosen],
        "Network": [item.answer for item in chosen],
    }
    if explanation and explanation.strategy != "compositional":
        columns[f"Going by {explanation.label}"] = explanation.predict(chosen)
    return pd.DataFrame(columns)
