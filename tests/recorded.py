"""What the tests of `probe.record` share."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

import probe
from probe.recording.store import read_states

WORDS = "_abc"
IDS = torch.tensor([[1, 2, 0, 0], [3, 1, 2, 2], [2, 0, 0, 0], [3, 3, 1, 0]])
"""Square, so that no shape tells the rows from the steps."""
SPELT = ["ab", "cabb", "b", "cca"]


def seeded(build, *arguments, **keywords):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return build(*arguments, **keywords)


def opened(path="own.h5"):
    with read_states(Path(path)) as stored:
        return stored.read(range(len(stored.inputs())), lambda name: True)


def record(model, *arguments, **keywords):
    with probe.record(model, "own.h5", inputs=list(WORDS), **keywords) as recorder:
        model(*arguments or [IDS])
        recorder.label(targets=range(len(arguments[0] if arguments else IDS)))
    return opened()


def spelt(trace, side="encoder"):
    return ["".join(trace[f"{side}/tokens"][rows]) for rows in trace.rows(side)]


def ids_of(text):
    return torch.tensor([[WORDS.index(word) for word in text]])


@torch.no_grad()
def assert_states_are_of_their_tokens(trace, alone, site="hidden", tolerance=1e-5):
    """`alone` gives the states for one input's ids, with no batch to get wrong."""
    for text, rows in zip(spelt(trace), trace.rows(), strict=True):
        expected = alone(ids_of(text))[0].float()
        np.testing.assert_allclose(trace[site][rows], expected, atol=tolerance)


class Reader(nn.Module):
    """An embedding and an LSTM, which `read(self, ids)` connects in its own way."""

    def __init__(self, read=None, **settings):
        super().__init__()
        self.embedding = nn.Embedding(len(WORDS), 4, padding_idx=0)
        self.rnn = nn.LSTM(4, 4, **{"batch_first": True} | settings)
        self.read = read or Reader.plainly

    def plainly(self, ids):
        return self.rnn(self.embedding(ids))[0]

    def forward(self, ids):
        return self.read(self, ids)
