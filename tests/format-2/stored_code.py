"""What the runs beside this file need. They hold its hash, so it must never change."""

from dataclasses import dataclass
from itertools import product

from torch import nn

import probe


@dataclass(frozen=True)
class EndsAlike(probe.Task):
    longest: int = probe.option(4, "The longest string.")

    def build(self, seed):
        strings = [s for n in range(1, self.longest + 1) for s in product("ab", repeat=n)]
        examples = list(map(self.example, strings))
        return self, {"train": examples[:-8], "dev": examples[-8:-4], "test": examples[-4:]}

    def answer(self, tokens):
        return ("yes" if tokens[0] == tokens[-1] else "no",)


def leaky_step(from_input, from_hidden, previous, gate):
    return {"hidden": previous["hidden"].lerp((from_input + from_hidden).tanh(), 0.5)}


LEAKY = probe.Cell(leaky_step, blocks=1)


class Tagger(nn.Module):
    def __init__(self, inputs=4, outputs=4, hidden=3):
        super().__init__()
        self.table = nn.Embedding(inputs, hidden)
        self.core = nn.GRU(hidden, hidden, batch_first=True)
        self.head = nn.Linear(hidden, outputs)

    def forward(self, ids):
        return self.head(self.core(self.table(ids))[0])


class Pooled(Tagger):
    def forward(self, ids):
        return super().forward(ids).mean(dim=1)


def two_classes(model, ids):
    return model(ids)[..., :2]


class Writer(Tagger):
    def __init__(self):
        super().__init__()
        self.target, self.writer = nn.Embedding(4, 3), nn.RNN(3, 3, batch_first=True)

    def forward(self, ids, written):
        _, state = self.core(self.table(ids))
        return self.head(self.writer(self.target(written), state)[0])
