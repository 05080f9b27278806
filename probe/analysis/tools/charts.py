"""A chart for scores over seeds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from probe.results import figures
from probe.results.parts import Chart
from probe.results.statistics import Estimate


def seeds_chart(name: str, title: str, axis: str, groups: Mapping[str, Sequence[float]]) -> Chart:
    """Every seed as a dot, with each group's mean and interval."""

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for row, values in enumerate(groups.values()):
            spread = np.linspace(-0.2, 0.2, len(values) + 2)[1:-1]
            axes.plot(values, row + spread, "o", color=figures.NETWORK, alpha=0.6, clip_on=False)
            mean = Estimate.of_scores(values)
            axes.plot([mean.low, mean.high], [row + 0.32] * 2, color=figures.INK)
            axes.plot(mean.mean, row + 0.32, "D", color=figures.INK, clip_on=False)
        axes.set_yticks(range(len(groups)), list(groups))
        axes.set(xlim=(-0.02, 1.02), ylim=(len(groups) - 0.4, -0.5), xlabel=axis)

    caption = "A dot for each seed; the diamond and line are the mean and its 95% interval."
    return Chart(name, title, caption, draw, (6.4, 0.8 + 0.6 * len(groups)))
