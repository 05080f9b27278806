"""What a user might write. Tests import it, copy it as `mine.py`, or run it as a notebook."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
import torch
from torch import nn

import probe


@dataclass(frozen=True)
class HasLetter(probe.Task):
    """Say whether a string has a letter, which the seed draws."""

    longest: int = probe.option(4, "The longest string.", minimum=3)
    letters: str = "abc"
    wanted: str = field(default="", repr=False)

    def build(self, seed):
        rng = np.random.default_rng(seed)
        task = replace(self, wanted=self.letters[seed % len(self.letters)])
        lengths = range(1, self.longest + 1)
        strings = [each for length in lengths for each in product(self.letters, repeat=length)]
        examples = [task.example(strings[index]) for index in rng.permutation(len(strings))]
        return task, {"train": examples[10:], "dev": examples[:5], "test": examples[5:10]}

    def answer(self, tokens):
        return ("yes" if self.wanted in tokens else "no",)

    def sample(self, complexity, count, rng):
        strings = rng.choice(list(self.letters), (count, complexity)).tolist()
        return list(dict.fromkeys(map(self.example, strings)))

    def variables(self, tokens):
        return {"seen": [str(self.wanted in tokens[: end + 1]) for end in range(len(tokens))]}


@dataclass(frozen=True)
class Backwards(HasLetter):
    writes_sequences = True

    def answer(self, tokens):
        return tokens[::-1]


@dataclass(frozen=True)
class Marked(probe.Possessive):
    def variables(self, tokens):
        return {"mark": ["x"] * len(tokens)}


def gated_step(from_input, from_hidden, previous, gate):
    forget, candidate = (from_input + from_hidden).chunk(2, dim=-1)
    forget = gate("forget_gate", forget.sigmoid())
    return {"hidden": previous["hidden"].lerp(candidate.tanh(), forget)}


GATED = probe.Cell(gated_step, blocks=2, gates=("forget_gate",))


class Transformer(nn.Module):
    def __init__(self, inputs, outputs, hidden=8, layers=1):
        super().__init__()
        self.words, self.places = nn.Embedding(inputs, hidden), nn.Embedding(20, hidden)
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(hidden, 2, 16, batch_first=True) for _ in range(layers)
        )
        self.head = nn.Linear(hidden, outputs)

    def forward(self, ids):
        states = self.words(ids) + self.places(torch.arange(ids.shape[1]))
        for block in self.blocks:
            states = block(states)
        return self.head(states.mean(dim=1))


class Writer(nn.Module):
    def __init__(self, inputs, outputs, hidden=8):
        super().__init__()
        self.source, self.target = nn.Embedding(inputs, hidden), nn.Embedding(outputs, hidden)
        self.reader = nn.GRU(hidden, hidden, batch_first=True)
        self.writer = nn.GRU(hidden, hidden, batch_first=True)
        self.head = nn.Linear(hidden, outputs)

    def forward(self, ids, written):
        _, state = self.reader(self.source(ids))
        return self.head(self.writer(self.target(written), state)[0])


@dataclass(frozen=True)
class SizeOptions(probe.Options):
    scale: float = probe.option(1.0, "What to multiply by.")


def size(run, options):
    return {
        "examples": np.float32(len(run.splits["train"]) * options.scale),
        "own_seed": 1.0 * run.seed,
    }


SIZE = probe.Analysis(question="How much data was there?", options=SizeOptions, measure=size)
