"""Modules as researchers write them, for `probe.wrap`. Most read 0 and 1.

Each has in `wrapping` the arguments that `wrap` needs for it.
"""

from typing import ClassVar

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence

import probe

WIDTH = 8
BITS = ["0", "1"]
CLASSES = ["False", "True"]
NO_THREE_ZEROS = probe.Automaton(file="tomita-4", max_length=8, examples=200)


def made(kind, *arguments, seed=0):
    torch.manual_seed(seed)
    return kind(*arguments)


def wrapped(module, task=None, **changes):
    arguments = {"inputs": BITS, "save": False} | module.wrapping | changes
    return probe.wrap(module, task or getattr(module, "task", NO_THREE_ZEROS), **arguments)


class Stock(nn.Module):
    wrapping: ClassVar = {}

    def __init__(self, kind=nn.GRU, words=2, classes=2, **shape):
        super().__init__()
        self.table = nn.Embedding(words, WIDTH)
        self.core = kind(WIDTH, WIDTH, **{"batch_first": True} | shape)
        self.head = nn.Linear(WIDTH * (1 + self.core.bidirectional), classes)

    def states(self, ids):
        return self.core(self.table(ids))[0]

    def forward(self, ids):
        return self.head(self.states(ids)[:, -1])


class Pooled(Stock):
    def forward(self, ids):
        return self.head(self.states(ids).mean(dim=1))


class Backwards(Stock):
    def forward(self, ids):
        return super().forward(ids.flip(1))


class FromMemory(Stock):
    def __init__(self):
        super().__init__(nn.LSTM)

    def forward(self, ids):
        _, (_, memory) = self.core(self.table(ids))
        return self.head(memory[-1])


class BothWays(Stock):
    def __init__(self):
        super().__init__(nn.LSTM, bidirectional=True)


class Marked(Stock):
    """Adds its own start and end tokens."""

    wrapping: ClassVar = {"inputs": [*BITS, "<s>", "</s>"]}

    def __init__(self):
        super().__init__(words=4)

    def forward(self, ids):
        marks = ids.new_tensor([2, 3]).expand(len(ids), -1)
        return super().forward(torch.cat([marks[:, :1], ids, marks[:, 1:]], dim=1))


def transposed(model, ids):
    return model(ids.T)


class TimeFirst(Stock):
    wrapping: ClassVar = {"forward": transposed}

    def __init__(self):
        super().__init__(nn.LSTM, batch_first=False, num_layers=2)
        self.first = nn.Parameter(torch.randn(2, 2, 1, WIDTH))

    def forward(self, ids):
        hidden, memory = self.first.repeat(1, 1, ids.shape[1], 1)
        return self.head(self.core(self.table(ids), (hidden, memory))[0][-1])


class Dropped(Stock):
    """It comes in training mode, as any new module does."""

    def __init__(self):
        super().__init__(num_layers=2, dropout=0.3)
        self.drop = nn.Dropout(0.3)
        self.head = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh(), nn.Linear(WIDTH, 2))

    def states(self, ids):
        return self.drop(self.core(self.drop(self.table(ids)))[0])


def with_lengths(model, ids):
    return model(ids, torch.full((len(ids),), ids.shape[1]))


class Packed(Stock):
    """Takes lengths, keeps id 0 for padding, and gives one probability."""

    wrapping: ClassVar = {"inputs": {"0": 2, "1": 1}, "forward": with_lengths}

    def __init__(self):
        super().__init__(words=3, classes=1)
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, ids, lengths):
        packed = pack_padded_sequence(self.table(ids), lengths, True, enforce_sorted=False)
        return self.head(self.norm(self.core(packed)[1][-1])).sigmoid().squeeze()


class Convolution(nn.Module):
    wrapping: ClassVar = {}

    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(2, WIDTH)
        self.window = nn.Conv1d(WIDTH, WIDTH, 3)
        self.head = nn.Linear(WIDTH, 2)

    def forward(self, ids):
        features = self.window(functional.pad(self.table(ids).transpose(1, 2), (2, 0)))
        return {"logits": self.head(features.relu().amax(dim=2))}


def one_step(model, state, ids):
    state = model.cell(model.table(ids), state)
    return model.head(state[0]), state


class Looped(nn.Module):
    wrapping: ClassVar = {"step": one_step}

    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(2, WIDTH)
        self.cell = nn.LSTMCell(WIDTH, WIDTH)
        self.head = nn.Linear(WIDTH, 2)

    def forward(self, ids):
        state = None
        for column in ids.T:
            logits, state = one_step(self, state, column)
        return logits, state


class Attending(nn.Module):
    """A Transformer that has positions for 40 tokens."""

    wrapping: ClassVar = {}

    def __init__(self):
        super().__init__()
        self.table, self.places = nn.Embedding(2, WIDTH), nn.Embedding(40, WIDTH)
        layer = nn.TransformerEncoderLayer(WIDTH, 2, 16, batch_first=True)
        self.stack = nn.TransformerEncoder(layer, 2)
        self.head = nn.Linear(WIDTH, 2)

    def forward(self, ids):
        places = self.places(torch.arange(ids.shape[1]))
        return self.head(self.stack(self.table(ids) + places).mean(dim=1))


CLASSIFIERS = [
    Pooled,
    Backwards,
    FromMemory,
    BothWays,
    Marked,
    TimeFirst,
    Dropped,
    Packed,
    Convolution,
    Looped,
    Attending,
]
"""None can be rebuilt as a stock network."""


def own_logits(module, words):
    """Of a classifier on one input, had without probe."""
    ids = module.wrapping.get("inputs", BITS)
    ids = ids if isinstance(ids, dict) else {word: index for index, word in enumerate(ids)}
    forward = module.wrapping.get("forward", nn.Module.__call__)
    with torch.no_grad():
        returned = forward(module.eval(), torch.tensor([[ids[word] for word in words]]))
    if isinstance(module, Packed):
        return torch.stack([1 - returned, returned]).log()
    if isinstance(returned, dict):
        return returned["logits"][0]
    return returned[0][0] if isinstance(returned, tuple) else returned[0]


class Tagger(Stock):
    wrapping: ClassVar = {"inputs": [*BITS, "<s>"], "bos": "<s>", "output": "tags"}

    def __init__(self):
        super().__init__(words=3)

    def forward(self, ids):
        return self.head(self.states(ids))


class LanguageModel(Stock):
    wrapping: ClassVar = {
        "inputs": [*BITS, "<s>", "</s>"],
        "bos": "<s>",
        "eos": "</s>",
        "output": "next-token",
    }

    def __init__(self):
        super().__init__(nn.LSTM, words=4, classes=4)

    def forward(self, ids):
        return self.head(self.states(ids))


LETTERS = ["a", "b", "c", "d"]
REVERSALS = [
    (" ".join(word), " ".join(reversed(word)).upper())
    for word in (
        [LETTERS[number // 4**place % 4] for place in range(length)]
        for length in (1, 2, 3, 4)
        for number in range(4**length)
    )
]


class Translator(nn.Module):
    """An encoder-decoder with attention, for writing letters backwards in capitals."""

    task = REVERSALS
    wrapping: ClassVar = {
        "inputs": LETTERS,
        "classes": ["<s>", "</s>", "A", "B", "C", "D"],
        "bos": "<s>",
        "eos": "</s>",
        "output": "sequence",
        "sites": {"weights": "attention"},
    }

    def __init__(self, width=24):
        super().__init__()
        self.source, self.target = nn.Embedding(4, width), nn.Embedding(6, width)
        self.reader = nn.GRU(width, width, batch_first=True)
        self.writer = nn.GRUCell(width, width)
        self.weights = nn.Softmax(dim=-1)
        self.head = nn.Linear(2 * width, 6)

    def forward(self, ids, written):
        memory, (state,) = self.reader(self.source(ids))
        steps = []
        for column in written.T:
            state = self.writer(self.target(column), state)
            weights = self.weights(torch.einsum("bsw,bw->bs", memory, state))
            context = torch.einsum("bs,bsw->bw", weights, memory)
            steps.append(self.head(torch.cat([state, context], dim=1)))
        return torch.stack(steps, dim=1)
