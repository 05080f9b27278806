"""Damage to `states.h5` and `history.csv` is noticed, and soundness is not taken for damage."""

import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import probe
from probe import ProbeError
from probe.recording.heaps import heaps_are_whole
from probe.recording.store import DamagedStates, read_states

STORED = Path(__file__).with_name("format-1")


def everything_in(path):
    with read_states(path) as stored:
        return stored.read(range(len(stored.inputs())), lambda name: True)


def overwrite(path, offset, content):
    with path.open("rb+") as file:
        file.seek(offset)
        file.write(content)


@pytest.mark.parametrize("damage", ["a value", "a chunk of zeros", "a token"])
def test_damaged_states_are_noticed_and_not_used(damage, exact, caplog):
    run = probe.load(shutil.copytree(exact.path, "run"))
    path, sound = run.states_path, everything_in(run.states_path)
    with h5py.File(path) as file:
        chunk = file["encoder/layer0/hidden"].id.get_chunk_info(0)
    if damage == "a value":
        overwrite(path, chunk.byte_offset + chunk.size // 2, b"\x01\x02")
    elif damage == "a chunk of zeros":
        overwrite(path, chunk.byte_offset, bytes(chunk.size))
    else:
        overwrite(path, path.read_bytes().index(b"child"), b"chilD")
    with pytest.raises(DamagedStates):
        everything_in(path)
    first = sound["encoder/tokens"][: sound["encoder/offsets"][1]]
    again = run.trace(" ".join(first))["hidden"]
    np.testing.assert_array_equal(again, sound["encoder/layer0/hidden"][: len(first)])
    assert "is damaged" in caplog.text


def test_damage_to_the_files_own_structure_is_noticed_and_crashes_nothing(exact):
    path, sound = Path("states.h5"), exact.states_path.read_bytes()
    blocks = [found.end() for found in re.finditer(b"OHDR|OCHK|FRHP|BTHD|BTLF|FHDB", sound)]
    assert len(blocks) > 10
    for start in blocks:
        path.write_bytes(sound)
        overwrite(path, start + 8, bytes([sound[start + 8] ^ 1]))
        with pytest.raises(DamagedStates):
            everything_in(path)


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_states_that_the_user_has_open_are_not_damaged(mode, exact):
    path = Path(shutil.copy(exact.states_path, "states.h5"))
    with h5py.File(path, mode):
        assert len(everything_in(path)["encoder/layer0/hidden"])


@pytest.mark.parametrize("age", ["new", "released"])
@pytest.mark.parametrize("cut", ["in a line", "after a line"])
def test_a_cut_history_is_refused(age, cut, trained):
    shutil.copytree(trained.path if age == "new" else STORED / "possessive", "run")
    lines = Path("run/history.csv").read_text().splitlines(keepends=True)
    last = lines[-1][:-3] if cut == "in a line" else ""
    Path("run/history.csv").write_text("".join(lines[:-1]) + last)
    with pytest.raises(ProbeError, match=r"history\.csv is missing or damaged"):
        len(probe.load("run").history)


def test_a_changed_history_is_refused_but_changed_line_ends_are_not(trained):
    path = shutil.copytree(trained.path, Path("run")) / "history.csv"
    sound = path.read_bytes()
    path.write_bytes(sound.replace(b"\n", b"\r\n"))
    assert probe.load("run").history.equals(trained.history)
    path.write_bytes(sound.replace(b"0.", b"1.", 1))
    with pytest.raises(ProbeError, match="has changed"):
        len(probe.load("run").history)


def test_a_wiped_stretch_of_strings_is_noticed_where_hdf5_would_hang(exact):
    path = Path(shutil.copy(exact.states_path, "states.h5"))
    overwrite(path, path.read_bytes().index(b"GCOL") + 400, bytes(64))
    with path.open("rb") as raw:  # first by itself, so that a fault fails and does not hang
        assert not heaps_are_whole(raw)
    with pytest.raises(DamagedStates, match="strings"):
        everything_in(path)
