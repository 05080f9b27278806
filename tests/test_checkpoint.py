"""Taking the weights out of checkpoints that hold much else."""

import pickle
from argparse import Namespace
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
import torch
from torch import nn

from probe import ProbeError
from probe.importing.checkpoint import read_weights

FILE = Path("w.pt")
WEIGHTS = nn.GRU(2, 3).state_dict()


@dataclass
class Config:
    hidden: int = 3


class Touches:
    def __reduce__(self):
        return open, ("ran", "w")


class Registry(dict):
    pass


EXTRAS = {
    "NumPy array": np.arange(6.0).reshape(2, 3),
    "NumPy scalars": [np.float16(1), np.bool_(True), np.uint8(2), np.str_("a")],
    "NumPy random states": [np.random.RandomState(0).get_state(), np.random.default_rng(0)],
    "version": torch.__version__,
    "paths": [Path("data"), PureWindowsPath("C:/data")],
    "settings": [Namespace(out=Path("out"), lengths=range(5)), Config()],
    "time": datetime(2020, 1, 1),
    "history": [defaultdict(list, loss=[np.float32(1)]), deque([1.0], maxlen=5)],
    "code": Touches(),
}


def assert_reads_the_weights():
    torch.testing.assert_close(read_weights(FILE), dict(WEIGHTS), rtol=0, atol=0)
    assert list(Path().iterdir()) == [FILE]


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("extra", EXTRAS)
def test_what_lies_beside_the_weights_is_passed_over_and_never_run(extra, zipped):
    content = {"extra": EXTRAS[extra], "model": WEIGHTS}
    torch.save(content, FILE, _use_new_zipfile_serialization=zipped)
    assert_reads_the_weights()


def test_extras_may_lie_among_the_weights_and_the_loader_is_left_as_it_was():
    allowed = set(torch.serialization.get_safe_globals())
    torch.save(WEIGHTS | EXTRAS | {"weight_decay": np.float64(0.1), "loss": nn.NLLLoss()}, FILE)
    assert_reads_the_weights()
    assert set(torch.serialization.get_safe_globals()) == allowed


def test_weights_may_have_any_names():
    torch.save({"W": torch.ones(2), "data": Path("data")}, FILE)
    assert list(read_weights(FILE)) == ["W"]


@pytest.mark.filterwarnings("ignore:Detected pickle protocol")
@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (WEIGHTS | {"bias_hh_l0": np.zeros(9)}, {}, "bias_hh_l0 is not a tensor"),
        ({"model": nn.GRU(2, 3), "step": torch.ones(1)}, {}, "pickled object .*GRU"),
        ({"model": WEIGHTS, "a": Registry(b=1)}, {}, "pickled object .*Registry"),
        (WEIGHTS, {"pickle_protocol": 4}, "pickle_protocol"),
    ],
)
def test_a_sound_file_that_is_refused_is_not_called_damaged(content, options, message):
    torch.save(content, FILE, **options)
    with pytest.raises(ProbeError, match=message):
        read_weights(FILE)


def test_files_of_other_libraries_are_not_called_damaged():
    np.savez("w.npz", weight=np.zeros(3))
    FILE.write_bytes(pickle.dumps({"weight": [0.0]}, protocol=2))
    for path in (Path("w.npz"), FILE):
        with pytest.raises(ProbeError, match=r"not written by torch\.save"):
            read_weights(path)


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("kept", [0, 0.1, 0.3, 0.5, 0.7, 0.99])
def test_a_cut_file_is_called_damaged(kept, zipped):
    torch.save({"model": WEIGHTS} | EXTRAS, FILE, _use_new_zipfile_serialization=zipped)
    whole = FILE.read_bytes()
    FILE.write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(ProbeError, match="truncated or damaged"):
        read_weights(FILE)


def test_a_changed_weight_is_called_damaged():
    torch.save(WEIGHTS, FILE)
    content = bytearray(FILE.read_bytes())
    content[content.index(WEIGHTS["bias_hh_l0"].numpy().tobytes())] ^= 1
    FILE.write_bytes(content)
    with pytest.raises(ProbeError, match="truncated or damaged"):
        read_weights(FILE)


def test_a_file_saved_without_checksums_is_not_called_damaged():
    torch.serialization.set_crc32_options(False)
    try:
        torch.save(WEIGHTS, FILE)
    finally:
        torch.serialization.set_crc32_options(True)
    assert_reads_the_weights()


def test_sparse_weights_are_read_and_weights_without_values_refused():
    torch.save({name: value.to_sparse() for name, value in WEIGHTS.items()}, FILE)
    assert_reads_the_weights()
    torch.save({name: value.to("meta") for name, value in WEIGHTS.items()}, FILE)
    with pytest.raises(ProbeError, match="has no values"):
        read_weights(FILE)
