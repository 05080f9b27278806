"""`dynamics` on faults that are easily missed, and `--epoch all` on curves that easily mislead."""

import math
import shutil

import modules
import pytest
import torch
from helpers import analysed
from test_dynamics import PARITY
from torch import nn

import probe
from probe.errors import NotApplicable


class Faulty(nn.Module):
    """Parity in unit 0. Two more units `update` themselves, and `is_wrong` flips the answer."""

    def __init__(self, update, is_wrong):
        super().__init__()
        self.update, self.is_wrong = update, is_wrong

    def step(self, state, ids):
        even, first, second = state or (torch.ones(len(ids)), *torch.zeros(2, len(ids)))
        even = torch.tanh(5 * even * (1 - 2 * ids))
        lead = torch.where(self.is_wrong(first, second, ids), -even, even)
        return torch.stack([lead, -lead], dim=1), (even, *self.update(first, second, ids.float()))

    def forward(self, ids):
        state = None
        for column in ids.T:
            logits, state = self.step(state, column)
        return logits


def examined(update, is_wrong=lambda first, second, ids: ids < 0, max_length=60):
    task = probe.Automaton("parity", 6, 100, PARITY.words, modules.CLASSES, PARITY.moore)
    run = probe.wrap(
        Faulty(update, is_wrong),
        task,
        inputs=["0", "1"],
        classes=["False", "True"],
        step=Faulty.step,
        save=False,
    )
    return analysed("dynamics", run, max_length=max_length)


def count_zeros(count, odd, ids):
    return (1 - ids) * (count + 1), (1 - ids) * (1 - odd)


@pytest.mark.parametrize(
    "when",
    [lambda count, odd: (count > 14) & (odd == 1), lambda count, odd: (count > 14) & (count < 20)],
    ids=["in every other round", "for a few rounds"],
)
def test_a_leak_that_only_some_rounds_exits_show_is_found_and_dated(when):
    found, _ = examined(count_zeros, lambda count, odd, ids: when(count, odd) & (ids == 1))
    assert (found["verdict"], found["soonest_leak"]["rounds"]) == ("loop", 15)


def test_a_slow_drift_on_every_random_input_is_not_called_rare():
    found, _ = examined(
        lambda changes, last, ids: (changes + (ids - last).abs(), ids),
        lambda changes, last, ids: changes > 70,
        max_length=200,
    )
    assert (found["verdict"], found["random"]["left"]) == ("general", 1)


def test_the_logits_of_a_users_step_are_no_part_of_its_state():
    found, _ = examined(count_zeros, lambda count, odd, ids: count > 14)
    assert found["cure"]["units"] == [1]


def test_a_unit_that_overflows_is_said_to():
    _, sentence = examined(
        lambda size, spare, ids: (torch.where(ids == 0, 1e3 * size + 1, 0), spare),
        lambda size, spare, ids: size.isinf(),
    )
    assert "that part is no longer finite" in sentence


@pytest.mark.parametrize(
    ("update", "fate"),
    [
        (lambda unit: unit + 5e-7, "stays-right"),
        (lambda unit: unit.detach(), "settles"),
        (lambda unit: 0 * unit.detach(), "contracts"),
    ],
    ids=["creeps", "is kept with no gradient", "is forgotten"],
)
def test_one_unit_can_keep_a_loop_from_being_called_stable(update, fate):
    found, _ = examined(lambda unit, spare, ids: (update(unit), 0 * spare))
    assert {loop["fate"] for loop in found["leaks"]} == {fate}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Of 8 epochs, in which the curriculum gets to 2 of 4. Seed 1 has kept only epoch 4."""
    folder = tmp_path_factory.mktemp("runs")
    settings = {"hidden": 4, "record_every": 4, "epochs": 8, "complexity": 4}
    runs = [probe.train(seed=seed, out=folder / str(seed), **settings) for seed in (0, 1)]
    shutil.rmtree(folder / "1/epochs/8")
    return runs


def finding(runs, size):
    analysis = probe.Analysis(measure=lambda run, options: {"size": size(run)}, name="sized")
    return probe.analyze(analysis, runs, epoch="all").findings[0]


@pytest.mark.parametrize(
    ("first", "last", "sentence"),
    [
        (0.9996, 1.0, "goes from 0.9996 at epoch 4 to 1.00 at epoch 8"),
        (1201, 1204, "goes from 1201 at epoch 4 to 1204 at epoch 8"),
        (5.001, 5.002, "stays at about 5.00 from epoch 4 to 8"),
        (math.nan, 3, "has a value only at epoch 8: 3."),
    ],
)
def test_rounding_hides_no_change(runs, first, last, sentence):
    assert sentence in finding(runs[0], lambda run: first if run.epoch == 4 else last)


def test_a_curve_says_where_it_stops_short(runs):
    whole, cut = (finding(run, lambda run: 1) for run in runs)
    assert "Training gets as far as complexity 2" in whole and "own weights" not in whole
    assert "own weights, from epoch 8, come after the last recorded epoch" in cut


def test_a_run_that_is_refused_throughout_is_said_to_be_left_out(runs):
    def size(run):
        if run.seed:
            raise NotApplicable("it is too soon")
        return run.epoch

    assert "leaves out 1 of the 2 runs" in finding(runs, size)
