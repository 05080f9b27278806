"""The shape of a network, and the words that it reads and writes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from probe.errors import ProbeError
from probe.models.recurrent.cells import CELLS, RELU_SRN, Cell
from probe.settings import Settings, flag, option
from probe.tasks.base import Splits

MAX_WEIGHTS = 200_000_000
MAX_CONTEXT = 4096
START, END = "<s>", "</s>"
FEWEST_STEPS, STEPS_TO_SPARE = 30, 10
"""A decoder may write this many steps, and this many more than its longest target."""

Output = Literal["label", "tags", "next-token", "sequence"]

TRANSFORMER, STACK = "transformer", "stack"
BUILT_IN_CELLS = (*CELLS, TRANSFORMER, STACK)
OWN_SETTINGS: dict[str, dict[str, Any]] = {
    TRANSFORMER: {"heads": 4, "positions": "rotary", "causal": None, "context": 512},
    STACK: {"controller": "gru", "stack_width": 8, "stack_depth": 128},
}
"""The settings that only one family has, with their defaults. `causal` depends on the task."""


def settings_foreign_to(cell: str) -> set[str]:
    """Those that only another family has."""
    return {name for family, own in OWN_SETTINGS.items() if family != cell for name in own}


@dataclass(frozen=True)
class Architecture(Settings):
    cell: str = option(
        "lstm", f"{', '.join(BUILT_IN_CELLS)}, or your own cell or family as FILE.py:NAME."
    )
    hidden: int = option(256, "Units in each layer.", minimum=1, maximum=8192)
    embedding: int | None = option(
        None, "Size of a word's embedding, if not that of a layer.", minimum=1, maximum=8192
    )
    layers: int = option(1, "Number of layers.", minimum=1, maximum=32)
    bidirectional: bool = option(False, "Read the input in both directions.")
    nonlinearity: str = option("tanh", "An SRN's nonlinearity.", choices=("tanh", "relu"))
    attention: str = option(
        "none",
        "A recurrent encoder-decoder's attention.",
        choices=("none", "multiplicative", "additive", "dot"),
    )
    one_hot: bool = False
    objective: str = option(
        "label",
        "Learn the task's answers, or be a language model of its inputs.",
        choices=("label", "next-token"),
    )
    heads: int | None = option(
        None, "A Transformer's heads in each layer, if not 4.", minimum=1, maximum=64
    )
    positions: str | None = option(
        None,
        "How a Transformer knows the order of words, if not rotary.",
        choices=("learned", "sinusoidal", "rotary", "none"),
    )
    causal: bool | None = option(
        None, "Hide later words from a Transformer's input, as is usual unless it has a decoder."
    )
    context: int | None = option(
        None,
        "The most tokens that a Transformer takes, if not 512.",
        minimum=1,
        maximum=MAX_CONTEXT,
    )
    controller: str | None = option(
        None, "The cell that works a stack, if not gru.", choices=tuple(CELLS)
    )
    stack_width: int | None = option(
        None, "Values in each item of a stack, if not 8.", minimum=1, maximum=256
    )
    stack_depth: int | None = option(
        None, "Items that a stack holds, if not 128.", minimum=2, maximum=4096
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cell.lower() in CELLS:
            object.__setattr__(self, "cell", self.cell.lower())
        self._settle_own_settings()
        if self.is_language_model and (self.bidirectional or self.causal is False):
            raise ProbeError("A language model cannot look ahead: it would see what it predicts.")
        if self.cell not in BUILT_IN_CELLS:  # a user's own
            return
        if self.nonlinearity != "tanh" and (self.controller or self.cell) != "srn":
            raise ProbeError(f"Only an SRN has a choice of nonlinearity; this is a {self.cell}.")
        if self.cell == TRANSFORMER:
            self._check_transformer()
        if self.cell == STACK and self.bidirectional:
            raise ProbeError("A stack network reads in one direction.")
        if (weights := self._weights) > MAX_WEIGHTS:
            kind = "" if self.cell == TRANSFORMER else "recurrent "
            raise ProbeError(
                f"That network has about {weights:,} {kind}weights; the limit is "
                f"{MAX_WEIGHTS:,}. Choose fewer units or layers."
            )

    def settings(self) -> dict[str, Any]:
        """Without those of the other families."""
        foreign = settings_foreign_to(self.cell)
        return {name: value for name, value in super().settings().items() if name not in foreign}

    @property
    def equations(self) -> Cell:
        return RELU_SRN if self.nonlinearity == "relu" else CELLS[self.controller or self.cell]

    @property
    def label(self) -> str:
        return self.cell

    @property
    def directions(self) -> int:
        return 2 if self.bidirectional else 1

    @property
    def is_language_model(self) -> bool:
        return self.objective == "next-token"

    @property
    def _weights(self) -> int:
        """Roughly. A Transformer's layer has 4 square matrices to attend, and 8 to feed forward."""
        squares = 12 if self.cell == TRANSFORMER else 2 * self.equations.blocks * self.directions
        return squares * self.hidden**2 * self.layers

    def _settle_own_settings(self) -> None:
        for cell, own in OWN_SETTINGS.items():
            for name, default in own.items():
                if cell == self.cell and getattr(self, name) is None:
                    object.__setattr__(self, name, default)
                elif cell != self.cell and getattr(self, name) is not None:
                    raise ProbeError(f"{flag(name)} is for --cell {cell}, and not {self.cell}.")

    def _check_transformer(self) -> None:
        assert self.heads
        if self.bidirectional:
            raise ProbeError("For a Transformer that reads in both directions, give --no-causal.")
        if self.attention != "none":
            raise ProbeError("A Transformer has its own attention, so it takes no --attention.")
        if self.embedding not in (None, self.hidden):
            raise ProbeError("A Transformer's embedding is as wide as its layers: give --hidden.")
        if self.hidden % self.heads:
            raise ProbeError(f"{self.hidden} units cannot be shared among {self.heads} heads.")
        if self.positions == "rotary" and self.hidden // self.heads % 2:
            raise ProbeError(
                "Rotary positions turn a head's units in pairs, but with these --hidden and "
                f"--heads each has {self.hidden // self.heads}."
            )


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
        longest_target = max(len(example.target) for example in examples)
        steps = max(FEWEST_STEPS, longest_target + STEPS_TO_SPARE)
        return cls(inputs, outputs, longest_output=steps if writes_sequences else None)

    def for_a_language_model(self) -> Self:
        """It predicts the words that it reads, and the end."""
        if END in self.inputs:
            raise ProbeError(f"A language model ends its strings with {END}. Rename that word.")
        return replace(self, outputs=[*self.inputs, END], longest_output=None)


def output_of(architecture: Architecture, vocabulary: Vocabulary) -> Output:
    if architecture.is_language_model:
        return "next-token"
    return "label" if vocabulary.longest_output is None else "sequence"
