"""`probe.record` pairs each state with the token that was really read, or refuses."""

import copy
from pathlib import Path

import numpy as np
import pytest
import torch
from recorded import (
    IDS,
    SPELT,
    WORDS,
    Reader,
    assert_states_are_of_their_tokens,
    ids_of,
    opened,
    record,
    seeded,
    spelt,
)
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_sequence

import probe
from probe import ProbeError


def packed(rows, ids):
    return pack_padded_sequence(rows, (ids > 0).sum(1), batch_first=True, enforce_sorted=False)


def sorted_after_embedding(self, ids):
    lengths, order = (ids > 0).sum(1).sort(descending=True)
    return self.rnn(pack_padded_sequence(self.embedding(ids)[order], lengths, batch_first=True))


def packed_ids_embedded(self, ids):
    words = packed(ids, ids)
    return self.rnn(words._replace(data=self.embedding(words.data)))


def rows_embedded_one_by_one(self, ids):
    rows = [self.embedding(row[row > 0]) for row in ids]
    return self.rnn(pad_sequence(rows, batch_first=True))


def written_into_a_buffer(self, ids):
    buffer = torch.zeros(4, 4, 4)
    for row, vectors in enumerate(self.embedding(ids)):
        buffer[-1 - row] += vectors
    return self.rnn(buffer)


def stepped(carry):
    def read(self, ids):
        state = None
        for column in ids.T:
            state = carry(self.rnn(self.embedding(column[:, None]), state)[1])
        return state

    return read


WAYS = {
    "sorted after embedding": sorted_after_embedding,
    "sorted before embedding": lambda self, ids: self.plainly(ids[[1, 3, 0, 2]]),
    "rows reversed": lambda self, ids: self.rnn(self.embedding(ids).flip(0)),
    "packed ids": packed_ids_embedded,
    "packed rows": lambda self, ids: self.rnn(packed(self.embedding(ids), ids)),
    "rows one by one": rows_embedded_one_by_one,
    "unbatched": lambda self, ids: [self.plainly(row) for row in ids],
    "buffer": written_into_a_buffer,
    "keywords": lambda self, ids: self.rnn(input=self.embedding(input=ids)),
    "indexed": lambda self, ids: self.rnn(self.embedding.weight[ids]),
    "hx as a list": lambda self, ids: self.rnn(self.embedding(ids), [torch.zeros(1, 4, 4)] * 2),
    "stepped": stepped(lambda state: state),
    "stepped, detached": stepped(lambda state: [part.detach().clone() for part in state]),
    "stepped through NumPy": stepped(lambda state: [torch.tensor(h.tolist()) for h in state]),
}


@pytest.mark.parametrize("way", WAYS)
def test_tokens_and_labels_follow_their_rows(way):
    model = seeded(Reader, WAYS[way])
    trace = record(model, padding="_" if way == "indexed" else None)
    assert spelt(trace) == SPELT
    assert trace["target"].tolist() == ["0", "1", "2", "3"]
    assert_states_are_of_their_tokens(trace, model.plainly)


def test_ids_that_the_user_packs_keep_their_order():
    model = seeded(Reader)
    with probe.record(model, "own.h5", inputs=list(WORDS)):
        packed_ids_embedded(model, IDS)
    assert spelt(opened()) == SPELT


def test_steps_that_are_reversed_are_stored_as_they_were_read():
    model = seeded(Reader, lambda self, ids: self.rnn(self.embedding(ids).flip(1)))
    trace = record(model)
    assert spelt(trace) == ["__ba", "bbac", "___b", "_acc"]
    assert_states_are_of_their_tokens(trace, model.plainly)


def test_a_time_first_model():
    model = seeded(Reader, lambda self, ids: self.plainly(ids.T), batch_first=False)
    trace = record(model)
    assert spelt(trace) == SPELT
    assert_states_are_of_their_tokens(trace, lambda ids: model(ids).transpose(0, 1))


def test_projections_and_positions_on_the_way():
    def read(self, ids):
        vectors = 2 * self.embedding(ids) + self.positions(torch.arange(ids.shape[1]))
        return self.rnn(self.norm(self.projection(vectors).relu_()).flip(0))[0]

    model = seeded(Reader, read)
    model.positions, model.projection = seeded(nn.Embedding, 4, 4), seeded(nn.Linear, 4, 4)
    model.norm = nn.LayerNorm(4)
    trace = record(model)
    assert spelt(trace) == SPELT and {site.module for site in trace.sites.values()} == {"layer0"}
    assert_states_are_of_their_tokens(trace, model)


@pytest.mark.parametrize("inside", [True, False])
def test_one_hot_inputs_read_twice(inside):
    model, ids = seeded(nn.GRU, 4, 3, batch_first=True), IDS
    vectors = torch.eye(4)[ids] * (ids > 0)[..., None]
    with probe.record(model, "own.h5", inputs=list(WORDS), padding="_"):
        for _ in range(2):
            model(functional.one_hot(ids).float() if inside else vectors)
    trace = opened()
    assert spelt(trace) == SPELT * 2
    assert_states_are_of_their_tokens(trace, lambda ids: model(torch.eye(4)[ids])[0])


def test_padding_that_is_read_backwards_is_kept():
    trace = record(seeded(Reader, bidirectional=True))
    assert spelt(trace) == ["ab__", "cabb", "b___", "cca_"]
    assert [site.causal for site in trace.sites.top()] == [True, False]


def test_a_carried_state_continues_its_input_and_a_reset_one_does_not():
    model, state = seeded(Reader), None
    chunks = [torch.tensor(ids) for ids in ([[1, 2], [3, 3]], [[2, 2], [1, 3]], [[3, 1], [2, 1]])]
    with probe.record(model, "own.h5", inputs=list(WORDS)):
        for ids, goes_on in zip(chunks, ([1, 1], [1, 0], [1, 1]), strict=True):
            outputs, state = model.rnn(model.embedding(ids), state)
            (outputs - outputs.mean()).sum().backward()  # a loss that mixes the inputs
            state = [part.detach() * torch.tensor(goes_on)[:, None] for part in state]
    trace = opened()
    assert spelt(trace) == ["abbbca", "ccac", "ba"]
    assert_states_are_of_their_tokens(trace, model)


def test_a_state_that_is_continued_twice_gives_two_inputs():
    model = seeded(Reader)
    with probe.record(model, "own.h5", inputs=list(WORDS)):
        _, state = model.rnn(model.embedding(ids_of("ab")))
        for ending in ("c", "aa"):
            model.rnn(model.embedding(ids_of(ending)), state)
    trace = opened()
    assert spelt(trace) == ["abc", "abaa"]
    assert_states_are_of_their_tokens(trace, model)


def test_a_first_state_that_is_looked_up_is_no_token():
    def read(self, ids):
        return self.rnn(self.embedding(ids), [self.speakers(ids[:, 0])[None]] * 2)[0]

    model = seeded(Reader, read)
    model.speakers = seeded(nn.Embedding, 4, 4)
    assert spelt(record(model)) == SPELT


def test_two_kinds_of_token_are_refused_until_one_is_named():
    def read(self, ids):
        return self.rnn(2 * self.embedding(ids) + self.tags(ids % 2))[0]

    model = seeded(Reader, read)
    model.tags = seeded(nn.Embedding, 4, 4)
    with pytest.raises(ProbeError, match="embedding="):
        record(model)
    assert not list(Path().iterdir())
    assert spelt(record(model, embedding="embedding")) == SPELT
    model.tags = seeded(nn.Embedding, 2, 4)  # now `inputs` fits only one
    assert spelt(record(model)) == SPELT


def test_vectors_from_elsewhere_are_refused_until_their_tokens_are_given():
    model = seeded(Reader)
    vectors = model.embedding(IDS)
    with pytest.raises(ProbeError, match=r"recorder\.reads"), probe.record(model, "own.h5"):
        model.rnn(vectors)
    with probe.record(model, "own.h5", padding="_") as recorder:
        with pytest.raises(ProbeError, match=r"shape \[4, 4\]"):
            recorder.reads(vectors, ["a"])
        recorder.reads(vectors, [[*text.ljust(4, "_")] for text in SPELT])
        model.rnn(vectors.flip(0))
    trace = opened()
    assert spelt(trace) == SPELT
    assert_states_are_of_their_tokens(trace, model)


@pytest.mark.parametrize(
    "mixed",
    [
        lambda vectors: vectors + vectors.roll(1, dims=1),
        lambda vectors: vectors.cumsum(dim=1),
        lambda vectors: vectors.mean(dim=1, keepdim=True),
        lambda vectors: vectors[:, :1].expand(-1, 4, -1),
        lambda vectors: torch.fft.fft(vectors, dim=1).real,
        lambda vectors: torch.from_numpy(np.flip(vectors.detach().numpy(), 0).copy()),
    ],
)
def test_steps_that_are_no_single_tokens_are_refused(mixed):
    model = seeded(Reader, lambda self, ids: self.rnn(mixed(self.embedding(ids))))
    with pytest.raises(ProbeError, match="cannot tell which token the submodule 'rnn' reads"):
        record(model)


def test_tokens_that_meet_in_one_order_and_are_read_in_another_are_refused():
    def read(self, ids):
        vectors = self.embedding(ids)
        return self.rnn(vectors + vectors.roll(1, dims=1) / 2)

    with pytest.raises(ProbeError, match="in what order"):
        record(model := seeded(Reader, read))
    assert spelt(record(model, IDS.clamp(min=1), batch_first=True))[1] == "cabb"


def test_another_model_in_the_block_is_not_recorded():
    model = seeded(Reader)
    with probe.record(model, "own.h5", inputs=list(WORDS)):
        copy.deepcopy(model)(ids_of("cc"))
        model(ids_of("ab"))
    assert spelt(opened()) == ["ab"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"inputs": ["_", "a"]}, "read token 2, but `inputs` names 2"),
        ({"inputs": list(WORDS), "padding": "<pad>"}, "Unknown padding token"),
        ({"embedding": "embeding"}, "Did you mean 'embedding'"),
        ({"sites": {"rnn": "state"}}, "Unknown role"),
        ({"sites": ["lstm"]}, "Unknown submodule"),
    ],
)
def test_a_mistaken_argument_is_named(keywords, message):
    model = seeded(Reader)
    with pytest.raises(ProbeError, match=message), probe.record(model, "own.h5", **keywords):
        model(IDS)
