"""Where tokens begin: in an embedding, as one-hot vectors, or on the user's word."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import torch
from torch import Tensor, nn

from probe.errors import unknown
from probe.recording.live import marks as mark
from probe.recording.live import operations as kinds
from probe.recording.live.arguments import tensors_among
from probe.recording.live.flow import Flow
from probe.recording.live.marks import Shadows
from probe.recording.live.methods import Methods
from probe.recording.live.operations import Operation
from probe.recording.live.tokens import ZEROS, Token

COUNTED = mark.STEP
"""Marks integers that the model counted out by itself: positions, and so not tokens."""
ONE_HOT = "one-hot vectors"


class Lookups:
    """`tables` are the embeddings that hold tokens, or None if any may."""

    def __init__(
        self,
        flow: Flow,
        methods: Methods,
        tables: Collection[str] | None,
        padding: Collection[int | str],
        batch_first: bool | None,
    ) -> None:
        self._flow, self.methods, self._tables = flow, methods, tables
        self._padding, self._batch_first = padding, batch_first
        self.padding = set(padding)
        """With the `padding_idx` of each embedding that has been used."""
        self._ids = Shadows()
        """For integers: their place among those given to the model, or `COUNTED`."""
        self._places = 1
        """The next place to be given."""
        self._first_current_place = 1
        self._latest_given = range(0)
        self._earlier_tokens = 0
        """How many tokens there were before the latest call."""

    def given(self, args: Sequence[object], is_part: bool) -> None:
        """Note the arguments with which the user calls the model, or a part of it."""
        is_under_way = self.methods.are_running  # and so may have sorted them
        start = self._places
        self._earlier_tokens = self._flow.tokens.count
        first = next(iter(args), None)
        if isinstance(first, Tensor) and first.is_floating_point():
            is_kept = is_under_way and bool(self._new_tokens(first))
            if self._is_unread(first) and not is_kept:
                self._read_if_one_hot(first)
        for tensor in tensors_among(args):
            if _is_integer(tensor) and not (is_under_way and self._is_placed(tensor)):
                self._place(tensor)
            elif tensor.is_floating_point() and not (is_part or is_under_way):
                self._place_vectors(tensor)
        self._latest_given = range(start, self._places)

    def were_given(self, inputs: Sequence[Sequence[Token]]) -> bool:
        """Whether each was followed all the way from the latest call's arguments."""
        return all(any((token.place or 0) in self._latest_given for token in row) for row in inputs)

    def forget_places(self) -> None:
        """A tensor may come again in another batch, and at another place."""
        self._first_current_place = self._places

    def note_order(self, operation: Operation) -> None:
        """Before the model permutes rows that came by a way that we did not see, as NumPy's."""
        if not (operation.permutation and self._is_models_work):
            return
        rows = operation.inputs[0]
        if _is_integer(rows) and not (self._is_placed(rows) or self._is_counted(rows)):
            self._place(rows)
        elif rows.is_floating_point() and rows.dim() == 3 and self.awaits_reading(rows):
            self._read_if_one_hot(rows)

    def awaits_reading(self, vectors: Tensor) -> bool:
        """Whether they stand at no token, or are one-hot and were last read in an earlier call."""
        if (marks := self._flow.shadows.of(vectors)) is None:
            return True
        is_old = bool(mark.number(marks).max() <= self._earlier_tokens)
        return is_old and self._is_unread(vectors) and not self._new_tokens(vectors)

    @property
    def _is_models_work(self) -> bool:
        return self._flow.is_in_model or self.methods.are_running

    def _place(self, ids: Tensor) -> None:
        places = torch.arange(self._places, self._places + ids.numel()).view(ids.shape)
        self._ids.put(ids, mark.fresh(places))
        self._places += ids.numel()

    def _is_placed(self, ids: Tensor) -> bool:
        return bool((mark.number(self._ids.whole(ids)) >= self._first_current_place).any())

    def _place_vectors(self, vectors: Tensor) -> None:
        """Tokens that were looked up before the call may have been shuffled since."""
        for token in self._new_tokens(vectors):
            token.place = self._places
            self._places += 1

    def _new_tokens(self, vectors: Tensor) -> list[Token]:
        if (marks := self._flow.shadows.of(vectors)) is None:
            return []
        numbers = dict.fromkeys(mark.number(marks[mark.at_token(marks)]).tolist())
        return [token for n in numbers if (token := self._flow.tokens[n]).call is None]

    def _read_if_one_hot(self, vectors: Tensor) -> None:
        if (marks := self.one_hot(vectors)) is not None:
            self._flow.shadows.put(vectors, marks[..., None])

    def counted(self, integers: Tensor) -> None:
        if _is_integer(integers):
            self._ids.put(integers, torch.tensor(COUNTED))

    def follow(self, operation: Operation, owner: str) -> None:
        name, outputs = operation.name, operation.outputs
        if name == "embedding":
            self._embedded(operation, owner)
        elif name == "getitem" and self._indexes_a_table(operation):
            if (marks := self.one_hot(outputs[0])) is None:
                self._embedded(operation, owner)
            else:
                self._flow.shadows.put(outputs[0], marks[..., None])
        elif name == "one_hot" and not self._is_counted(ids := operation.inputs[0]):
            table = f"{ONE_HOT} of {outputs[0].shape[-1]}"
            self._flow.shadows.put(outputs[0], self._of_ids(ids, table)[..., None])
        elif outputs and _is_integer(outputs[0]) and not operation.changes_nothing:
            self._follow_integers(operation)

    def one_hot(self, vectors: Tensor) -> Tensor | None:
        """New tokens' marks, if some of the vectors are one-hot and the rest are zeros."""
        if vectors.dim() == 0 or vectors.shape[-1] < 2 or vectors.layout != torch.strided:
            return None
        is_hot = (vectors.amax(dim=-1) == 1) & (vectors.count_nonzero(dim=-1) == 1)
        if not is_hot.any() or not is_hot.equal(vectors.any(dim=-1)):
            return None
        ids = vectors.argmax(dim=-1).where(is_hot, -1).flatten().tolist()
        words = [ZEROS if index < 0 else index for index in ids]
        return self.added(words, is_hot, f"{ONE_HOT} of {vectors.shape[-1]}")

    def added(
        self, words: Sequence[int | str], like: Tensor, table: str, padding: int | None = None
    ) -> Tensor:
        """The marks of new tokens, in the shape of `like`."""
        tokens, padded = self._flow.tokens, {*self._padding, padding, ZEROS}
        if padding is not None:
            self.padding.add(padding)
        new = [tokens.add(word, None if word == ZEROS else table, word in padded) for word in words]
        numbers = like.new_tensor([token.number for token in new], dtype=torch.long)
        numbers = numbers.view(like.shape)
        if self._batch_first is not None and numbers.dim() == 2:
            for row in (numbers if self._batch_first else numbers.T).tolist():
                tokens.join([tokens[number] for number in row])
        return mark.fresh(numbers)

    def _embedded(self, operation: Operation, owner: str) -> None:
        ids = next(filter(_is_integer, operation.inputs))
        holds_tokens = not self._is_counted(ids) if self._tables is None else owner in self._tables
        if holds_tokens:
            marks = self._of_ids(ids, owner, operation.argument(2, "padding_idx"))
            self._flow.shadows.put(operation.outputs[0], marks[..., None])

    def _indexes_a_table(self, operation: Operation) -> bool:
        """Whether it is `table[ids]`, with ids that the model was given."""
        table, ids = operation.args
        is_table = table.dim() == 2 and table.is_floating_point()
        if not (is_table and self._flow.is_in_model and isinstance(ids, Tensor)):
            return False
        return self._flow.shadows.of(table) is None and self._is_placed(ids)

    def _of_ids(self, ids: Tensor, table: str, padding: int | None = None) -> Tensor:
        marks = self.added(ids.flatten().tolist(), ids, table, padding)
        numbers, places = (mark.number(m).flatten().tolist() for m in (marks, self._ids.whole(ids)))
        for number, place in zip(numbers, places, strict=True):
            if place >= self._first_current_place:
                self._flow.tokens[number].place = place
        return marks

    def _follow_integers(self, operation: Operation) -> None:
        name, inputs, output = operation.name, operation.inputs, operation.outputs[0]
        known = [marks for each in inputs if (marks := self._ids.of(each)) is not None]
        if any(mark.at_token(marks).any() for marks in known) and not self._is_models_work:
            return  # the user's own shuffle gives the next call its order
        if name in ("arange", "cumsum"):
            if self._flow.is_in_model:
                self.counted(output)
        elif known and name in kinds.MOVING:
            self._ids.put(output, operation.moved(self._ids))
        elif known and (name in kinds.COPYING or kinds.is_elementwise(name)):
            if all(self._is_counted(each) for each in inputs if _is_integer(each)):
                self.counted(output)
            elif inputs[0].shape == output.shape and not self._is_counted(inputs[0]):
                self._ids.put(output, self._ids.whole(inputs[0]))

    def _is_counted(self, integers: Tensor) -> bool:
        return bool((self._ids.whole(integers) == COUNTED).all())

    def _is_unread(self, vectors: Tensor) -> bool:
        """One-hot vectors may be given again, as in the next epoch, and are new tokens then."""
        marks = self._flow.shadows.of(vectors)
        if marks is None or not marks.any():
            return True
        best = marks.max()
        token = self._flow.tokens[int(mark.number(best))]
        is_no_state = token.call is None or mark.nearness(best) == mark.NEAREST
        return bool(is_no_state) and (token.table or ONE_HOT).startswith(ONE_HOT)


def token_tables(
    model: nn.Module, named: str | Sequence[str] | None, words: int | None
) -> list[str] | None:
    """The embeddings that hold tokens, if the user or the model says which."""
    modules = dict(model.named_modules())
    if named is not None:
        names = [named] if isinstance(named, str) else list(named)
        for name in names:
            if name not in modules:
                raise unknown("embedding", name, _embeddings(modules))
        return names
    embeddings = _embeddings(modules)
    with suppress(AttributeError, NotImplementedError):  # as a Hugging Face model has it
        own = modules[""].get_input_embeddings().weight
        return [name for name, each in embeddings.items() if each.weight is own] or None
    # A single recurrent module reads a single sequence, and `inputs` names its tokens.
    reads_one = sum(isinstance(each, nn.RNNBase) for each in modules.values()) == 1
    fitting = [name for name, each in embeddings.items() if each.num_embeddings == words]
    return fitting if reads_one and len(embeddings) > 1 and len(fitting) == 1 else None


def _embeddings(modules: dict[str, nn.Module]) -> dict[str, nn.Embedding]:
    return {name: each for name, each in modules.items() if isinstance(each, nn.Embedding)}


def _is_integer(tensor: Tensor) -> bool:
    return tensor.dtype in (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)
