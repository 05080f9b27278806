"""How well a model does on a run's splits."""

from probe.models.interface import Model, is_right
from probe.models.surprisal import mean_surprisal
from probe.tasks.base import Example, History, Splits, Task

Counts = dict[str, list[int]]
"""Right answers and examples, by split."""


def scored(
    model: Model, task: Task, splits: Splits, history: History
) -> tuple[Counts, dict[str, float]]:
    """The counts, and other scores. A language model has no right answers, and only those."""
    if model.output == "next-token":
        return {}, surprisal_by_split(model, splits)
    every_input = [example.input for split in splits.values() for example in split]
    outputs = dict(zip(every_input, model.outputs(every_input), strict=True))

    def right(split: list[Example]) -> int:
        return sum(is_right(outputs[each.input], each.target, model.output) for each in split)

    counts = {name: [right(split), len(split)] for name, split in splits.items() if split}
    return counts, task.scores(splits, outputs, history)


def surprisal_by_split(model: Model, splits: Splits) -> dict[str, float]:
    return {
        f"{name}_surprisal": mean_surprisal(model, [each.input for each in split])
        for name, split in splits.items()
        if split
    }
