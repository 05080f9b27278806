import shlex
from argparse import Namespace
from pathlib import Path

import handbuilt
import modules
import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

import probe
from probe import Automaton, ProbeError
from probe.importing import checkpoint
from probe.runs.opening import fit_weights

STRINGS = ["0", "1 0 1", "0 0 1 1 0 1"]
TASK = Automaton(file="tomita-4", examples=200)


class Model(nn.Module):
    def __init__(self, kind=nn.LSTM, embedded=True, bias=True, outputs=2, **shape):
        super().__init__()
        self.head = nn.Linear(5 * (1 + shape.get("bidirectional", 0)), outputs, bias=bias)
        self.embed = nn.Embedding(2, 5) if embedded else None
        self.core = kind(5 if embedded else 2, 5, bias=bias, **shape)

    def forward(self, text):
        ids = torch.tensor([int(word) for word in text.split()])
        _, final = self.core(self.embed(ids) if self.embed else torch.eye(2)[ids])
        hidden = final[0] if isinstance(final, tuple) else final
        return self.head(hidden[-1 - self.core.bidirectional :].flatten())


def assert_same_answers(model, run):
    for text, prediction in zip(STRINGS, run.network.predict(run.read(STRINGS)), strict=True):
        logits = model(text).detach()
        scores = (logits if len(logits) == 2 else torch.tensor([0, logits])).log_softmax(0)
        assert prediction.output == (["False", "True"][scores.argmax()],)
        assert prediction.log_probability == pytest.approx(float(scores.max()), abs=1e-5)


@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"kind": nn.GRU, "num_layers": 3, "embedded": False},
        {"kind": nn.RNN, "nonlinearity": "relu", "bias": False},
        {"kind": nn.RNN, "bidirectional": True, "num_layers": 2},
        {"outputs": 1},
    ],
)
def test_a_wrapped_module_gives_its_own_answers(shape):
    torch.manual_seed(0)
    model = Model(**shape)
    assert_same_answers(model, probe.wrap(model, TASK))


def save_from_gpu(state, path):
    original = torch.serialization.location_tag
    torch.serialization.location_tag = lambda storage: "cuda:0"
    try:
        torch.save(state, path)
    finally:
        torch.serialization.location_tag = original
    assert b"cuda:0" in Path(path).read_bytes()


def save_nested(state, path):
    prefixed = {f"module.net.{name}": value for name, value in state.items()}
    extras = {"optimizer": {"state": {0: {"step": torch.ones(1)}}}, "best": np.float64(1)}
    torch.save({"args": Namespace(lr=0.1), "run": {"model": prefixed}} | extras, path)


@pytest.mark.parametrize("save", [torch.save, save_file, save_from_gpu, save_nested])
def test_every_kind_of_file_imports(save, cli):
    model = Model()
    save(model.state_dict(), "weights.bin")
    reply = cli("import", "weights.bin", "--task", "tomita-4", "--max-length", 6, "--json")
    assert_same_answers(model, probe.load(reply.json["run"]))


def test_a_wrong_guess_is_noticed_and_the_suggested_flags_put_it_right(cli, tmp_path):
    network = handbuilt.of_machine(tmp_path / "truth", TASK).network
    state = {name: value for name, value in network.state_dict().items() if "embedding" not in name}
    columns = [network.input_ids[word] for word in "10"]
    state["encoder.weight_ih_l0"] = state["encoder.weight_ih_l0"][:, columns]
    state |= {name: state[name].flip(0) for name in ("readout.weight", "readout.bias")}
    torch.save(state, "w.pt")
    command = ("import", "w.pt", "--task", "tomita-4", "--max-length", 8, "--json")
    warning = cli(*command).err
    assert "order of inputs" in warning
    flags = shlex.split(warning.rpartition(" with ")[2])
    assert flags == ["--nonlinearity", "relu", "--inputs", "1,0", "--classes", "True,False"]
    reply = cli(*command, *flags)
    assert reply.json["accuracy"]["test"] == 1 and not reply.err


class Planted:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def truncated(path):
    torch.save(Model().state_dict(), path)
    Path(path).write_bytes(Path(path).read_bytes()[:900])


def saving(state):
    return lambda path: torch.save(state() if callable(state) else state, path)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (truncated, "truncated"),
        (saving({"model": Planted()}), "pickled object"),
        (saving(lambda: nn.GRU(2, 3)), "pickled object"),
        (lambda path: Path(path).write_text("weights"), "neither a PyTorch nor"),
        (saving(nn.MultiheadAttention(4, 1).state_dict), "Unsupported architecture: no stock"),
        (saving(nn.LSTM(2, 4, proj_size=2).state_dict), "projection"),
        (saving(nn.LSTM(2, 4).state_dict), "There is no read-out"),
        (saving(Model().state_dict() | {"norm.weight": torch.ones(5)}), "also has norm.weight"),
        (saving(Model().state_dict() | {"head.bias": torch.full([2], torch.nan)}), "NaN"),
        (saving({"a": Model().state_dict(), "b": Model().state_dict()}), "--key"),
        (saving(Model(outputs=3).state_dict), "has 3 classes, but the task has 2"),
    ],
)
def test_each_fault_has_its_own_message_and_no_code_runs(write, message, cli):
    write("w.pt")
    assert message in cli("import", "w.pt", "--task", "tomita-4", "--max-length", 4, status=2).err
    assert [path.name for path in Path().iterdir()] == ["w.pt"]


def test_a_file_past_the_limit_is_refused_unread():
    with Path("big.pt").open("wb") as file:
        file.truncate(checkpoint.MAX_BYTES + 1)
    with pytest.raises(ProbeError, match="the limit is 2,000 MB"):
        checkpoint.read_weights(Path("big.pt"))


class Unbiased(nn.Module):
    """Its embedding and its read-out have one shape, and sorting their names swaps them."""

    def __init__(self):
        super().__init__()
        self.words, self.rnn = nn.Embedding(2, 5), nn.GRU(5, 5)
        self.classify = nn.Linear(5, 2, bias=False)

    def forward(self, text):
        ids = torch.tensor([int(word) for word in text.split()])
        return self.classify(self.rnn(self.words(ids))[1][0])


@pytest.mark.parametrize("save", [torch.save, save_file])
def test_a_read_out_without_a_bias_is_not_taken_for_the_embedding(save, cli):
    model = Unbiased()
    save(model.state_dict(), "w.bin")
    reply = cli("import", "w.bin", "--task", "tomita-4", "--max-length", 4, "--json")
    assert_same_answers(model, probe.load(reply.json["run"]))


def test_where_nothing_tells_the_two_apart_the_file_is_refused(cli):
    state = Unbiased().state_dict()
    state["b.weight"], state["a.weight"] = state.pop("words.weight"), state.pop("classify.weight")
    save_file(state, "w.bin")
    reply = cli("import", "w.bin", "--task", "tomita-4", "--max-length", 4, status=2)
    assert "could be the embedding or the read-out" in reply.err


def test_two_different_weights_are_not_put_into_one_that_a_module_ties():
    tied = torch.nn.Sequential(torch.nn.Embedding(3, 3), torch.nn.Linear(3, 3))
    untied = {name: value.clone() for name, value in tied.state_dict().items()}
    tied[1].weight = tied[0].weight
    with pytest.raises(probe.ProbeError, match="the two differ"):
        fit_weights(tied, untied, Path("w.pt"))
    fit_weights(tied, untied | {"1.weight": untied["0.weight"].clone()}, Path("w.pt"))


def test_a_stock_module_may_answer_with_only_some_of_its_logits():
    module = modules.made(modules.Stock, torch.nn.GRU, 2, 5)
    run = modules.wrapped(module, forward=lambda model, ids: model(ids)[:, 3:])
    assert torch.tensor(run.logits("0 1")).allclose(module(torch.tensor([[0, 1]]))[:, 3:])
