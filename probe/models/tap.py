"""How a running model shows its sites, so that they are edited and kept."""

import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import NamedTuple, Self

import torch
from torch import Tensor

from probe.errors import ProbeError
from probe.models.sites import At, Edit


class _Piece(NamedTuple):
    rows: Tensor
    first: int
    values: Tensor  # [rows, steps, width]


class Tap:
    """A model passes each site's values through this, and goes on with what comes back.

    `inputs` numbers the batch's rows as the edits know them. `keep` chooses sites by name.
    """

    def __init__(
        self,
        inputs: Sequence[int],
        edits: Sequence[Edit] = (),
        keep: Callable[[str], bool] = lambda name: False,
    ) -> None:
        self._inputs = torch.as_tensor(inputs)
        self._edits, self._keep = edits, keep
        self._rows = torch.arange(len(inputs))
        self._offset, self._length, self._backwards = 0, sys.maxsize, False
        self._pieces: dict[str, list[_Piece]] = defaultdict(list)

    @property
    def has_edits(self) -> bool:
        return bool(self._edits)

    def edits(self, name: str) -> bool:
        return any(name in edit.names for edit in self._edits)

    def wants(self, name: str) -> bool:
        return self._keep(name) or self.edits(name)

    def for_rows(self, rows: Sequence[int] | Tensor) -> Self:
        """For a model that runs part of the batch by itself. What is kept is shared."""
        part = copy(self)
        part._rows = self._rows[torch.as_tensor(rows).cpu()]
        return part

    def window(self, offset: int, length: int, backwards: bool = False) -> Self:
        """For a model with further steps: `length` of them, from `offset`, are the input's.

        If `backwards`, the first of them is the last word's.
        """
        part = copy(self)
        part._offset, part._length, part._backwards = offset, length, backwards
        return part

    def only_editing(self) -> Self:
        part = copy(self)
        part._keep = lambda name: False
        return part

    def at(self, position: int, values: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Sites at one position, each as [batch, width]."""
        if not any(map(self.wants, values)):
            return dict(values)
        stretched = self.along({name: value[:, None] for name, value in values.items()}, position)
        return {name: value[:, 0] for name, value in stretched.items()}

    def along(self, values: Mapping[str, Tensor], first: int = 0) -> dict[str, Tensor]:
        """Sites from position `first` on, each as [batch, steps, width]."""
        first -= self._offset
        steps = _steps_in(values)
        start, stop = max(0, -first), min(steps, self._length - first)
        if (start, stop) == (0, steps):
            return self._passed(values, first)
        if start >= stop:
            return dict(values)
        inside = self._passed({k: v[:, start:stop] for k, v in values.items()}, first + start)
        return {
            name: torch.cat([whole[:, :start], inside[name], whole[:, stop:]], dim=1)
            for name, whole in values.items()
        }

    def has_kept(self, name: str) -> bool:
        return bool(self._pieces.get(name))

    def kept(self, name: str) -> Tensor:
        """[batch, steps, width] on the CPU, with zeros where nothing was shown."""
        pieces = self._pieces[name]
        steps = max(piece.first + piece.values.shape[1] for piece in pieces)
        width = max(piece.values.shape[2] for piece in pieces)
        whole = torch.zeros(len(self._inputs), steps, width)
        for rows, first, values in pieces:
            index = slice(None) if len(rows) == len(whole) and _in_order(rows) else rows
            whole[index, first : first + values.shape[1], : values.shape[2]] = values.float().cpu()
        return whole

    def _passed(self, values: Mapping[str, Tensor], first: int) -> dict[str, Tensor]:
        if not self._backwards:
            return self._in_word_order(values, first)
        first_word = self._length - first - _steps_in(values)
        return _flipped(self._in_word_order(_flipped(values), first_word))

    def _in_word_order(self, values: Mapping[str, Tensor], first: int) -> dict[str, Tensor]:
        values = dict(values)
        for edit in self._edits:
            if edit.names[0] in values:
                parts = [values[name] for name in edit.names]
                edited = self._edited(edit, torch.cat(parts, dim=-1), first)
                widths = [part.shape[-1] for part in parts]
                values.update(zip(edit.names, edited.split(widths, dim=-1), strict=True))
        for name in filter(self._keep, values):
            self._pieces[name].append(_Piece(self._rows, first, values[name].detach()))
        return values

    def _edited(self, edit: Edit, values: Tensor, first: int) -> Tensor:
        inputs = self._inputs[self._rows]
        positions = first + torch.arange(values.shape[1])
        chosen = torch.ones(values.shape[:2], dtype=torch.bool)
        if edit.positions is not None:
            wanted = torch.as_tensor(edit.positions)
            chosen &= positions == (wanted[inputs, None] if wanted.dim() else wanted)
        rows, steps = chosen.nonzero(as_tuple=True)
        if not len(rows):
            return values
        before = values[rows, steps]
        after = torch.as_tensor(edit.function(before, At(inputs[rows], positions[steps])))
        try:
            return values.index_put((rows, steps), after.to(before).expand_as(before))
        except RuntimeError as error:
            raise ProbeError(
                f"An edit to {', '.join(edit.names)} was given {list(before.shape)} and gave "
                f"back {list(after.shape)}."
            ) from error


def _steps_in(values: Mapping[str, Tensor]) -> int:
    return next(iter(values.values())).shape[1]


def _flipped(values: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: value.flip(1) for name, value in values.items()}


def _in_order(rows: Tensor) -> bool:
    return rows.equal(torch.arange(len(rows)))
