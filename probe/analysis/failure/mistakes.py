"""An encoder-decoder's wrong outputs on inputs that it has not seen, sorted into kinds."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from probe.analysis.failure.measure import FailureOptions
from probe.errors import NotApplicable
from probe.runs.run import Run
from probe.tasks.base import Example, Tokens
from probe.tasks.offers import Mistake


@dataclass(frozen=True)
class Written:
    example: Example
    output: Tokens
    mistake: Mistake | None
    """None if the output is right."""

    @property
    def replacements(self) -> set[tuple[str, str]]:
        """Each word written in place of another, with that other, if the length is right."""
        if len(self.output) != len(self.example.target):
            return set()
        return {(a, b) for a, b in zip(self.output, self.example.target, strict=True) if a != b}


@dataclass(frozen=True)
class Mistakes:
    sets: dict[str, list[Written]]

    @property
    def written(self) -> list[Written]:
        """Once each, as one set may be part of another."""
        return list(dict.fromkeys(each for own in self.sets.values() for each in own))

    @property
    def wrong(self) -> list[Written]:
        return [each for each in self.written if each.mistake]

    @property
    def accuracy(self) -> float:
        return 1 - len(self.wrong) / len(self.written)

    @property
    def commonest(self) -> str | None:
        """The kind, or all those that tie."""
        kinds = kinds_of(self.written)
        most = max(kinds.values(), default=0)
        return " or ".join(sorted(kind for kind in kinds if kinds[kind] == most)) or None

    def details(self, kind: str) -> Counter[str]:
        mistakes = (each.mistake for each in self.written if each.mistake)
        return Counter(each.detail for each in mistakes if each.kind == kind and each.detail)


def kinds_of(written: Iterable[Written]) -> dict[str, int]:
    """Counts, the commonest first."""
    return dict(Counter(each.mistake.kind for each in written if each.mistake).most_common())


def right_among(written: Iterable[Written]) -> int:
    return sum(each.mistake is None for each in written)


def measure(run: Run, options: FailureOptions) -> Mistakes:
    rng = np.random.default_rng(options.seed)
    trained = {example.input for example in run.splits["train"]}
    sets = {}
    for name, split in run.splits.items():
        unseen = [each for each in dict.fromkeys(split) if each.input not in trained]
        if drawn := [unseen[i] for i in sorted(rng.permutation(len(unseen))[: options.count])]:
            outputs = run.network.outputs([example.input for example in drawn])
            sets[name] = [_judged(run, *pair) for pair in zip(drawn, outputs, strict=True)]
    if not sets:
        raise NotApplicable("all the inputs in its data were in training")
    return Mistakes(sets)


def summary(found: Mistakes) -> dict[str, Any]:
    kinds = kinds_of(found.written)
    return {
        "accuracy": found.accuracy,
        **_counts(found.written),
        "commonest_mistake": found.commonest,
        "mistake_details": {
            kind: dict(details.most_common()) for kind in kinds if (details := found.details(kind))
        },
        "sets": {name: _counts(written) for name, written in found.sets.items()},
    }


def generic_mistake(output: Tokens, target: Tokens) -> Mistake:
    """For a task that has no kinds of its own."""
    if len(output) < len(target):
        return Mistake("too short", "right until it stops" if _begins(target, output) else "")
    if len(output) > len(target):
        return Mistake("too long", "right until it should stop" if _begins(output, target) else "")
    if sorted(output) == sorted(target):
        return Mistake("wrong order")
    wrong = sum(a != b for a, b in zip(output, target, strict=True))
    return Mistake("one wrong word" if wrong == 1 else "several wrong words")


def _begins(whole: Tokens, start: Tokens) -> bool:
    return whole[: len(start)] == start


def _judged(run: Run, example: Example, output: Tokens) -> Written:
    if output == example.target:
        return Written(example, output, None)
    mistake = run.task.mistake(example, output) or generic_mistake(output, example.target)
    return Written(example, output, mistake)


def _counts(written: list[Written]) -> dict[str, Any]:
    return {"right": right_among(written), "inputs": len(written), "mistakes": kinds_of(written)}
