"""What recurrent classifiers, language models and encoder-decoders have in common."""

from collections.abc import Collection, Iterator

import numpy as np
from torch import Tensor

from probe.models.architecture import STACK, Architecture, Vocabulary
from probe.models.builtin import Batch, BuiltIn
from probe.models.recurrent.cells import Cell, Parts
from probe.models.recurrent.layers import Recurrent
from probe.models.recurrent.stack import Stacked
from probe.models.sites import Side, Site
from probe.models.tap import Tap


class Network(BuiltIn):
    """A recurrent encoder, to which each kind adds its way of answering."""

    def __init__(self, architecture: Architecture, vocabulary: Vocabulary, cell: Cell) -> None:
        super().__init__(architecture, vocabulary)
        width = self.embedding.embedding_dim
        self.encoder = self.layers_of("encoder", cell, width, architecture.directions)

    @property
    def has_a_stack(self) -> bool:
        return self.architecture.cell == STACK

    def is_whole_state(self, names: Collection[str], at_first_token: bool) -> bool:
        carried = {site.name for site in self.sites.states() if site.carried}
        # With attention, the states of earlier words stay within the decoder's reach.
        looks_back = self.architecture.attention != "none" and not at_first_token
        return carried <= set(names) and not looks_back

    def readout_directions(self) -> np.ndarray | None:
        return self.readout.weight.detach().cpu().numpy() if self.output == "label" else None

    def encode(self, batch: Batch, tap: Tap | None) -> tuple[Tensor, list[Parts]]:
        return self.encoder(self.embed(batch.inputs, tap), batch.lengths, tap)

    def layers_of(self, side: Side, cell: Cell, inputs: int, directions: int = 1) -> Recurrent:
        shape = self.architecture
        if not self.has_a_stack:
            return Recurrent(side, cell, inputs, shape.hidden, shape.layers, directions)
        assert shape.stack_width and shape.stack_depth
        return Stacked(
            side, cell, inputs, shape.hidden, shape.layers, shape.stack_width, shape.stack_depth
        )

    def _sites(self) -> Iterator[Site]:
        yield from super()._sites()
        yield from self.encoder.sites()
