"""The sites that are edited, laid side by side as one vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from probe.errors import NotApplicable, ProbeError, listing
from probe.models.sites import Site, Sites


@dataclass(frozen=True)
class Layers:
    """Some layers' states, and the columns that they take up in the vector."""

    sites: Sequence[Site]
    columns: slice

    @property
    def names(self) -> list[str]:
        return [site.name for site in self.sites]

    @property
    def numbers(self) -> list[int]:
        return sorted({site.layer for site in self.sites})

    @property
    def widths(self) -> list[int]:
        return [site.width or 0 for site in self.sites]

    def each(self) -> list["Layers"]:
        groups = [[site for site in self.sites if site.layer == n] for n in self.numbers]
        widths = (sum(site.width or 0 for site in group) for group in groups)
        spans = pairwise(accumulate(widths, initial=self.columns.start))
        return [Layers(group, slice(*span)) for group, span in zip(groups, spans, strict=True)]

    def split(self, states: np.ndarray) -> dict[str, np.ndarray]:
        """From [pairs, these layers' units] to each site's part."""
        parts = np.hsplit(states, np.cumsum(self.widths)[:-1])
        return dict(zip(self.names, parts, strict=True))


def layers_to_edit(sites: Sites, layer: int | None) -> Layers:
    """One layer, or else the top one with all below it that can be edited."""
    numbers = sites.layers()
    if layer is not None and layer not in numbers:
        raise ProbeError(f"There is no layer {layer}; this network's are 0 to {numbers[-1]}.")
    highest = sites.state_of(numbers[-1] if layer is None else layer)
    if len(modules := sorted({site.module for site in highest})) > 1:
        raise NotApplicable(
            f"its layer has several parts side by side ({listing(modules)}); leave one to edit by "
            'naming the other submodules with `sites={NAME: "activation"}` (--site NAME=activation)'
        )
    below = numbers[:-1] if layer is None else []
    edited = [site for n in below for site in sites.state_of(n) if site.editable] + highest
    return Layers(edited, slice(0, sum(site.width or 0 for site in edited)))
