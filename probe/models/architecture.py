"""The shape of a network, and the words that it reads and writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from probe.errors import ProbeError
from probe.models.recurrent.cells import CELLS, RELU_SRN, Cell
from probe.settings import Settings, option
from probe.tasks.base import Splits

MAX_RECURRENT_WEIGHTS = 200_000_000
START, END = "<s>", "</s>"

Output = Literal["label", "tags", "next-token", "sequence"]


@dataclass(frozen=True)
class Architecture(Settings):
    cell: str = option("lstm", f"{', '.join(CELLS)}, or your own cell or family as FILE.py:NAME.")
    hidden: int = option(256, "Units in each layer.", minimum=1, maximum=8192)
    embedding: int | None = option(
        None, "Size of a word's embedding, if not that of a layer.", minimum=1, maximum=8192
    )
    layers: int = option(1, "Number of layers.", minimum=1, maximum=32)
    bidirectional: bool = option(False, "Read the input in both directions.")
    nonlinearity: str = option("tanh", "An SRN's nonlinearity.", choices=("tanh", "relu"))
    attention: str = option(
        "none",
        "An encoder-decoder's attention.",
        choices=("none", "multiplicative", "additive", "dot"),
    )
    one_hot: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cell.lower() not in CELLS:  # a user's own
            return
        object.__setattr__(self, "cell", self.cell.lower())
        if self.nonlinearity != "tanh" and self.cell != "srn":
            raise ProbeError(f"Only an SRN has a choice of nonlinearity; this is a {self.cell}.")
        weights = 2 * self.equations.blocks * self.hidden**2 * self.layers * self.directions
        if weights > MAX_RECURRENT_WEIGHTS:
            raise ProbeError(
                f"That network has about {weights:,} recurrent weights; the limit is "
                f"{MAX_RECURRENT_WEIGHTS:,}. Choose fewer units or layers."
            )

    @property
    def equations(self) -> Cell:
        return RELU_SRN if self.nonlinearity == "relu" else CELLS[self.cell]

    @property
    def label(self) -> str:
        return self.cell

    @property
    def directions(self) -> int:
        return 2 if self.bidirectional else 1


@dataclass(frozen=True)
class Vocabulary:
    """Words in the order of their rows in the weights. Start and end tokens come after them."""

    inputs: Sequence[str]
    outputs: Sequence[str]
    longest_output: int | None = None
    """Where an encoder-decoder is cut off; None for a classifier."""
    longest_input: int | None = None
    """The most words that the model can take, if there is a limit."""

    @classmethod
    def of(cls, splits: Splits, writes_sequences: bool) -> Self:
        """Inputs in the order in which they first occur, and outputs sorted."""
        examples = [example for split in splits.values() for example in split]
        inputs = list(dict.fromkeys(word for example in examples for word in example.input))
        outputs = sorted({word for example in examples for word in example.target})
        longest = max(30, 10 + max(len(example.target) for example in examples))
        return cls(inputs, outputs, longest if writes_sequences else None)
