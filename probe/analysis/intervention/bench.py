"""Run a network with part of one state replaced."""

from collections.abc import Sequence

import numpy as np
import torch

from probe.analysis.intervention.pairs import Pair, Site
from probe.analysis.tools.points import side_by_side
from probe.models.recurrent.cells import Parts
from probe.runs.run import Run
from probe.tasks.base import Example


class Bench:
    """Edits one layer's state, whose parts lie side by side as one vector, at one site."""

    def __init__(
        self, run: Run, layer: int, site: Site, pairs: Sequence[Pair], mean: np.ndarray
    ) -> None:
        self.network, self.layer, self.site, self.pairs, self.mean = (
            run.network,
            layer,
            site,
            pairs,
            mean,
        )
        names = layer_names(run, layer)
        trace = run.states([Example(pair.source) for pair in pairs], names.__contains__)
        at = trace["encoder/offsets"][:-1] + [pair.source_position for pair in pairs]
        self.sources = side_by_side(trace, names)[at]
        self.original = np.array([site.answer_in(run.task.answer(pair.base)) for pair in pairs])
        self.predicted = np.array([site.answer_in(run.task.answer(pair.spliced)) for pair in pairs])

    def scores(self, basis: np.ndarray) -> tuple[float, float, float]:
        """Followed and changed after a swap in the subspace, and still right after erasing it."""
        swapped, erased = self._answers(basis, self.sources), self._answers(basis, self.mean)
        outcomes = swapped == self.predicted, swapped != self.original, erased == self.original
        followed, changed, survived = (float(each.mean()) for each in outcomes)
        return followed, changed, survived

    @torch.no_grad()
    def _answers(self, basis: np.ndarray, replacement: np.ndarray) -> np.ndarray:
        network, state = self.network, self.network.encoder.cell.state
        axes, wanted = (
            torch.as_tensor(a, dtype=torch.float32, device=network.device)
            for a in (basis, replacement)
        )
        positions = torch.tensor([pair.position for pair in self.pairs], device=network.device)

        def edit(site: str, step: int, parts: Parts) -> Parts:
            if site != f"encoder/layer{self.layer}":
                return parts
            vector = torch.cat([parts[name] for name in state], dim=1)
            vector = vector + (positions == step)[:, None] * ((wanted - vector) @ axes @ axes.T)
            return parts | dict(zip(state, vector.chunk(len(state), dim=1), strict=True))

        predictions = network.respond(
            network.batch([Example(pair.base) for pair in self.pairs]), edit
        )
        return np.array([self.site.answer_in(prediction.output) for prediction in predictions])


def layer_names(run: Run, layer: int) -> list[str]:
    return [f"encoder/layer{layer}/{part}" for part in run.manifest.model.equations.state]
