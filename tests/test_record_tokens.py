"""`probe.record` pairs each state with the token that was really read, or refuses."""

import copy
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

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
from probe.recording.alone import Recording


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


ROWS = [row[row > 0].tolist() for row in IDS]
FORMS = {
    "tensor": IDS,
    "dict": {"ids": IDS},
    "object": SimpleNamespace(ids=IDS),
    "array": IDS.numpy(),
    "lists": ROWS,
    "text": SPELT,
}
CALLS = {
    "position": lambda model, batch: model(batch),
    "keyword": lambda model, batch: model(batch=batch),
    "method": lambda model, batch: model.forward(batch),
}


class Sorter(Reader):
    """Takes its batch in any form, and sorts it in PyTorch or in Python."""

    def __init__(self, sorts="torch", restores=True):
        super().__init__()
        self.sorts, self.restores = sorts, restores

    def forward(self, batch):
        ids = batch["ids"] if isinstance(batch, dict) else getattr(batch, "ids", batch)
        if isinstance(ids, list):
            rows = [ids_of(row)[0] if isinstance(row, str) else torch.tensor(row) for row in ids]
            ids = pad_sequence(rows, batch_first=True)
        ids = torch.as_tensor(ids)
        self.order = (ids > 0).sum(1).argsort(descending=True)
        if self.sorts == "python":
            ids = torch.tensor([ids[row].tolist() for row in self.order.tolist()])
        elif self.sorts == "torch":
            ids = ids[self.order]
        last = self.rnn(packed(self.embedding(ids), ids))[1][0][0]
        return last[self.order.argsort()] if self.sorts and self.restores else last

    def loop(self, recorder):
        shuffle = [2, 0, 3, 1]
        self(IDS[shuffle])
        recorder.label(targets=shuffle)


def assert_labels_are_of_their_inputs(name="target"):
    trace = opened()
    assert [SPELT[int(label)] for label in trace[name]] == spelt(trace)


def labelling(model, call, labels=lambda: {"targets": range(4)}):
    with probe.record(model, "own.h5", inputs=list(WORDS)) as recorder:
        call()
        recorder.label(**labels())


@pytest.mark.parametrize("sorts", [None, "torch", "python"])
@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("form", FORMS)
def test_labels_find_their_inputs_however_the_batch_is_given(form, call, sorts):
    model = seeded(Sorter, sorts)
    unseen = (call, sorts) == ("method", "python")
    with pytest.raises(ProbeError, match="which order") if unseen else nullcontext():
        labelling(model, lambda: CALLS[call](model, FORMS[form]))
        assert_labels_are_of_their_inputs()
        assert "order_assumed" not in opened()


@pytest.mark.parametrize("sorts", ["torch", "python"])
@pytest.mark.parametrize("call", CALLS)
def test_labels_may_be_sorted_as_a_result_that_is_left_sorted(call, sorts):
    def labels():
        return {"targets": torch.arange(4)[model.order], "predictions": model.order.tolist()}

    model = seeded(Sorter, sorts, restores=False)
    labelling(model, lambda: CALLS[call](model, IDS), labels)
    assert_labels_are_of_their_inputs()
    assert_labels_are_of_their_inputs("prediction")


def test_labels_that_may_be_in_either_order_are_refused():
    model = seeded(Sorter, restores=False)
    with pytest.raises(ProbeError, match="which order"):
        labelling(model, lambda: model(IDS), lambda: {"targets": SPELT, "predictions": SPELT})


@pytest.mark.parametrize("batch", [IDS, ROWS, SPELT, [text.upper() for text in SPELT]])
def test_a_sort_outside_pytorch_that_is_never_undone_is_refused(batch):
    longest_first = IDS[[1, 3, 0, 2]].tolist()
    model = seeded(Reader, lambda self, batch: self.plainly(torch.tensor(longest_first)))
    with pytest.raises(ProbeError, match="which order"):
        labelling(model, lambda: model(copy.deepcopy(batch)))


def test_lengths_that_are_swapped_by_chance_are_no_sign_of_a_sort():
    model = seeded(Reader, lambda self, texts: self.plainly(torch.tensor([[1, 2, 3], [2, 1, 0]])))
    assert record(model, ["one longword", "two short words"])["target"].tolist() == ["0", "1"]


def test_targets_that_the_user_shuffles_are_not_taken_for_sorted_ones():
    model, shuffle = seeded(Sorter, restores=False), [2, 0, 3, 1]
    labelling(model, lambda: model(IDS[shuffle]), lambda: {"targets": torch.arange(4)[shuffle]})
    assert_labels_are_of_their_inputs()


def test_inputs_of_one_length_are_told_apart_by_their_words():
    def read(self, rows):
        return self.plainly(torch.tensor([[3, *row] for row in rows[::-1]])).flip(0)

    model = seeded(Reader, read)
    trace = record(model, [[1, 2], [2, 1], [2, 2]])
    assert dict(zip(spelt(trace), trace["target"], strict=True)) == {
        "cab": "0",
        "cba": "1",
        "cbb": "2",
    }


def test_a_result_that_the_user_puts_back_in_order_leaves_no_doubt():
    model = seeded(Sorter, restores=False)
    both = {"targets": range(4), "predictions": range(4)}
    labelling(model, lambda: model(IDS)[model.order.argsort()], lambda: both)
    assert_labels_are_of_their_inputs("prediction")
    assert "order_assumed" not in opened()


@pytest.mark.parametrize(
    ("sorts", "call", "warning"),
    [("torch", "position", "in another order"), ("python", "method", "in order of length")],
)
def test_an_order_that_is_only_assumed_is_warned_of(sorts, call, warning, caplog):
    model = seeded(Sorter, sorts, restores=False)
    labelling(model, lambda: CALLS[call](model, IDS))
    assert warning in caplog.text and opened()["order_assumed"].all()
    assert "labels of 4 inputs" in Recording(Path("own.h5")).warnings[0]


@pytest.mark.parametrize("call", CALLS)
def test_the_users_own_shuffle_is_the_order_of_the_labels(call):
    model, ids = seeded(Sorter), IDS.clone()
    with probe.record(model, "own.h5", inputs=list(WORDS)) as recorder:
        for shuffle in ([0, 1, 2, 3], [2, 0, 3, 1]):
            CALLS[call](model, ids := ids[shuffle])
            recorder.label(targets=shuffle)
    assert_labels_are_of_their_inputs()


def test_a_loop_that_is_a_method_of_the_model_may_shuffle():
    model = seeded(Sorter)
    with probe.record(model, "own.h5", inputs=list(WORDS)) as recorder:
        model.loop(recorder)
    assert_labels_are_of_their_inputs()


def test_rows_that_come_again_in_another_order_to_a_method():
    def read(self, rows):
        return self.rnn(pad_sequence([self.embedding(row) for row in rows], batch_first=True))

    model, rows = seeded(Reader, read), [torch.tensor(row) for row in ROWS]
    with probe.record(model, "own.h5", inputs=list(WORDS)) as recorder:
        for shuffle in ([0, 1, 2, 3], [2, 0, 3, 1]):
            model.forward([rows[index] for index in shuffle])
            recorder.label(targets=shuffle)
    assert_labels_are_of_their_inputs()


def test_vectors_that_the_user_shuffles_after_looking_them_up():
    model, shuffle = seeded(Reader, lambda self, vectors: self.rnn(vectors)), [2, 0, 3, 1]
    labelling(model, lambda: model(model.embedding(IDS)[shuffle]), lambda: {"targets": shuffle})
    assert_labels_are_of_their_inputs()


@pytest.mark.parametrize("call", [lambda model, x: model(ids=x), lambda model, x: model.forward(x)])
def test_one_hot_vectors_that_the_model_sorts_in_every_epoch(call):
    model = seeded(Reader, lambda self, vectors: self.rnn(vectors[[1, 3, 0, 2]])[0][[2, 0, 3, 1]])
    vectors = torch.eye(4)[IDS] * (IDS > 0)[..., None]
    with probe.record(model, "own.h5", inputs=list(WORDS)) as recorder:
        for _ in range(2):
            call(model, vectors)
            recorder.label(targets=range(4))
    assert spelt(opened()) == SPELT * 2
    assert_labels_are_of_their_inputs()


def test_one_hot_vectors_that_come_again_by_keyword():
    model, shuffle = seeded(nn.GRU, 4, 3, batch_first=True), [2, 0, 3, 1]
    vectors = torch.eye(4)[IDS] * (IDS > 0)[..., None]
    with probe.record(model, "own.h5", inputs=list(WORDS)):
        model(vectors)
        model(input=vectors[shuffle])
    assert spelt(opened()) == SPELT + [SPELT[index] for index in shuffle]


def test_labels_in_every_form():
    model = seeded(Reader)
    with probe.record(model, "own.h5") as recorder:
        model(IDS[:1])
        recorder.label(targets="yes", predictions=torch.tensor(3), split="dev")
        model(IDS[1:])
        recorder.label(targets=[None, float("nan"), torch.tensor(1)], predictions="xyz")
        recorder.label(targets=None, split=["train", "test", "train"])
    trace = opened()
    assert trace["target"].tolist() == ["yes", "", "", "1"]
    assert trace["prediction"].tolist() == ["3", "x", "y", "z"]
    assert trace["split"].tolist() == ["dev", "train", "test", "train"]


def test_labels_that_are_for_no_recorded_call_are_refused_or_warned_of(caplog):
    model = seeded(Reader)
    with probe.record(model, "own.h5", inputs=list(WORDS)) as recorder:
        with pytest.raises(ProbeError, match="read nothing yet"):
            recorder.label(targets=[0, 1])
        model(IDS[:2])
        with pytest.raises(ProbeError, match="not a dict"):
            recorder.label(targets={"a": 0, "b": 1})
        with pytest.raises(ProbeError, match="Got 3 predictions for a batch of 2"):
            recorder.label(targets=[0, 1], predictions=[0, 1, 2])
        recorder.label(targets=[0, 1])
        copy.deepcopy(model)(IDS[2:])
        recorder.label(targets=[2, 3])
        assert "had other targets" in caplog.text
        recorder.label(targets=[0, 1])
    assert_labels_are_of_their_inputs()
