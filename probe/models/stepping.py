"""A model as a machine: start, step on a token, and read the answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from probe.errors import PastContext

PADDING = -1
TOKENS_IN_A_PASS = 16_384


class Stepping(ABC):
    """States are the rows of a tensor, so that a search can choose among them by indexing."""

    has_vectors: ClassVar[bool] = True
    """Whether a row is a point in space, and not just a name for a state."""

    @abstractmethod
    def start(self, count: int = 1) -> Tensor:
        """`count` copies of the state before any token."""

    @abstractmethod
    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        """Each state after its token."""

    @abstractmethod
    def read(self, states: Tensor) -> Tensor:
        """[states, outputs]: the logits for an input that ends in each state."""

    def expect(self, ids: np.ndarray) -> None:  # noqa: B027
        """A hint that every prefix of these rows, less any `PADDING`, is about to be read."""


class PrefixStepping(Stepping):
    """For a model that only answers: the state is the input so far, as a node of a trie.

    `answer` takes ids of [batch, steps], and gives logits of [batch, n, outputs] for the last n
    prefixes of each row: all of them if one pass can tell, and otherwise one.
    """

    has_vectors = False

    def __init__(
        self,
        answer: Callable[[Tensor], Tensor],
        outputs: int,
        context: int | None,
        answers_every_prefix: bool = False,
    ) -> None:
        self._answer, self._context = answer, context
        self._answers_every_prefix = answers_every_prefix
        self._children: dict[tuple[int, int], int] = {}
        node = [("parent", int), ("id", int), ("length", int), ("known", bool)]
        self._nodes = np.zeros(1, [*node, ("logits", np.float32, (outputs,))])
        self._nodes["known"][0] = True  # the empty input has no answer, and is never asked for one

    def start(self, count: int = 1) -> Tensor:
        return torch.zeros(count, 1, dtype=torch.long)

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        parents, tokens = states[:, 0].numpy(), ids.cpu().numpy()
        lengths = self._nodes["length"][parents] + 1
        if self._context is not None and lengths.max(initial=0) > self._context:
            raise PastContext(lengths.max(), self._context)
        edges = zip(parents.tolist(), tokens.tolist(), strict=True)
        known = self._children  # a new edge gets the next number; 0 is the empty input's
        children = np.array([known.setdefault(edge, len(known) + 1) for edge in edges], dtype=int)
        if len(known) >= len(self._nodes):
            self._nodes = np.append(self._nodes, np.zeros(len(known), self._nodes.dtype))
        self._nodes["parent"][children] = parents
        self._nodes["id"][children] = tokens
        self._nodes["length"][children] = lengths
        return torch.from_numpy(children)[:, None]

    def read(self, states: Tensor) -> Tensor:
        wanted = states[:, 0].numpy()
        distinct = np.unique(wanted)
        lengths = self._nodes["length"][distinct]
        for length in np.unique(lengths)[::-1]:  # a long pass may answer its prefixes too
            nodes = distinct[(lengths == length) & ~self._nodes["known"][distinct]]
            rows = max(1, TOKENS_IN_A_PASS // max(1, length))
            for first in range(0, len(nodes), rows):
                self._ask(nodes[first : first + rows], length)
        return torch.from_numpy(self._nodes["logits"][wanted])

    def expect(self, ids: np.ndarray) -> None:
        if not self._answers_every_prefix:
            return
        states = self.start(len(ids))
        for column in torch.from_numpy(ids).T:
            going = column != PADDING
            states[going] = self.step(states[going], column[going])
        self.read(states)

    def _ask(self, nodes: np.ndarray, length: int) -> None:
        paths = np.empty((len(nodes), length), dtype=int)
        for position in reversed(range(length)):
            paths[:, position], nodes = nodes, self._nodes["parent"][nodes]
        logits = self._answer(torch.from_numpy(self._nodes["id"][paths])).cpu().numpy()
        answered = paths[:, -logits.shape[1] :]
        self._nodes["logits"][answered] = logits
        self._nodes["known"][answered] = True
