import hashlib
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence

import probe
from probe.models import interface
from probe.tasks.base import Example


def test_the_file_is_read_with_h5py_alone(trained):
    with h5py.File(trained.path / "states.h5") as states:
        sha256 = hashlib.sha256((trained.path / "weights.pt").read_bytes()).hexdigest()
        assert dict(states.attrs) == {"format_version": 1, "weights_sha256": sha256}
        assert set(states["encoder/layer0"]) == {
            "hidden",
            "cell",
            "input_gate",
            "forget_gate",
            "candidate",
            "output_gate",
        }
        start, end = states["encoder/offsets"][-2:]
        text = " ".join(states["encoder/tokens"].asstr()[start:end])
        assert states["examples/prediction"].asstr()[-1] == trained.predict(text)[0]
        assert (
            states["encoder/variables/referent"].asstr()[end - 1]
            == states["examples/target"].asstr()[-1]
        )
        assert sorted(set(states["examples/split"].asstr())) == ["dev", "test", "train"]


@pytest.mark.parametrize("fixture", ["exact", "pointer"])
def test_recording_in_many_batches_equals_recording_in_one(fixture, request, cli, monkeypatch):
    run = request.getfixturevalue(fixture)
    examples = sorted(run.splits["train"], key=lambda example: len(example.input))[::3]
    Path("new.txt").write_text("\n".join(example.text for example in examples))
    cli("record", run.path, "--input", "new.txt", "--out", "one.h5")
    monkeypatch.setattr(interface, "BATCH_TOKENS", 20)
    cli("record", run.path, "--input", "new.txt", "--out", "many.h5")
    with h5py.File("one.h5") as one, h5py.File("many.h5") as many:
        names = []
        one.visit(names.append)
        assert len(one["examples/target"]) == len(examples)
        for name in (name for name in names if isinstance(one[name], h5py.Dataset)):
            exact = one[name].dtype == object
            assert (
                (one[name][:] == many[name][:]).all()
                if exact
                else np.allclose(one[name], many[name], atol=1e-6)
            )


def test_stored_states_are_read_and_missing_ones_recorded(exact):
    run = probe.load(shutil.copytree(exact.path, "run"))
    with h5py.File("run/states.h5", "r+") as states:
        states["encoder/layer0/hidden"][...] = 7
    texts = ["Ann's child's child's child", "Bill", "Ann's child"]
    trace = run.trace(texts)
    assert [trace["hidden"][rows].max() for rows in trace.rows()] == [1, 7, 7]
    assert trace["prediction"].tolist() == run.predict(texts)
    Path("run/states.h5").unlink()
    assert run.states([Example(("Bill",))])["hidden"].max() == 1


class Tagger(nn.Module):
    def __init__(self, packed, batch_first):
        super().__init__()
        self.packed = packed
        self.embedding = nn.Embedding(4, 5, padding_idx=0)
        self.rnn = nn.LSTM(5, 6, 2, batch_first=batch_first, bias=packed)

    def forward(self, ids):
        inputs = (
            self.embedding(ids) if self.rnn.batch_first else self.embedding(ids).transpose(0, 1)
        )
        if self.packed:
            inputs = pack_padded_sequence(inputs, (ids > 0).sum(1), self.rnn.batch_first, False)
        start = torch.ones(2, len(ids), 6)
        outputs, _ = self.rnn(inputs, (start, start / 2))
        if self.packed:
            return nn.utils.rnn.pad_packed_sequence(outputs, batch_first=True)[0]
        return outputs if self.rnn.batch_first else outputs.transpose(0, 1)


@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("packed", [True, False])
def test_a_hook_records_a_users_own_loop(packed, batch_first):
    model, ids = Tagger(packed, batch_first), torch.tensor([[1, 2, 0], [3, 1, 2], [2, 0, 0]])
    optimizer, expected, random_state = (
        torch.optim.SGD(model.parameters(), 0.1),
        [],
        torch.get_rng_state(),
    )
    with probe.record(model, "own.h5", inputs=["pad", "a", "b", "c"]) as recorder:
        for _ in range(2):
            outputs = model(ids)
            recorder.label(targets=torch.tensor([1, 0, 1]), split="train")
            expected.append(outputs[ids > 0].detach())
            outputs.sum().backward()
            optimizer.step()
    assert torch.get_rng_state().equal(random_state) and not model.rnn._forward_pre_hooks
    with h5py.File("own.h5") as states:
        np.testing.assert_allclose(states["encoder/layer1/hidden"], torch.cat(expected), atol=1e-6)
        assert "".join(states["encoder/tokens"].asstr()) == "abcabb" * 2
        assert states["encoder/offsets"][:].tolist() == [0, 2, 5, 6, 8, 11, 12]
        assert "".join(states["examples/target"].asstr()) == "101101"
        assert states.attrs["weights_sha256"] == "changing"
