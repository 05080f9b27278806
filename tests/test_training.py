import shlex
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import same_weights

import probe
from probe import Possessive, ProbeError, Reflexive
from probe.models.interface import count_right
from probe.training import hooks
from probe.training.loop import batches
from probe.training.plan import Plan
from probe.training.recipes import FAST, FRANK_PETTY, PAPERNO
from probe.training.stopping import Stopper
from probe.training.train import train

SMALL_LANGUAGE = Reflexive(female_names=2, male_names=1)


def stops(recipe, scores, complete_from=0):
    stopper = Stopper()
    for epoch, score in enumerate(scores, 1):
        stopper.update(recipe, epoch, score, epoch >= complete_from)
        if stopper.stopped:
            return epoch, stopper.kept_epoch
    return None


def test_paperno_stops_after_22_epochs_without_a_strict_gain_and_keeps_the_last():
    assert stops(PAPERNO, [0.2, 0.5] + [0.5] * 50, complete_from=40) == (24, 24)


def test_frank_and_petty_need_a_gain_of_005_and_keep_the_epoch_before_the_last():
    losses = [1.0, 0.997, 0.994, 0.993, 0.992, 0.991]
    assert stops(FRANK_PETTY, [-loss for loss in losses]) == (6, 5)
    assert stops(replace(FRANK_PETTY, epochs=3), [-3, -2, -2]) == (3, 3)


def test_fast_waits_for_the_curriculum_and_keeps_the_later_of_the_best():
    assert stops(replace(FAST, patience=2), [0.5, 0.9, 0.9, 0.1, 0.1, 0.1], complete_from=5) == (
        6,
        3,
    )


def test_batches_cover_the_data_and_rarely_mix_target_lengths():
    examples = Reflexive().build(0)[1]["train"]
    cut = batches(examples, FRANK_PETTY, np.random.default_rng(0))
    assert sorted(e.input for batch in cut for e in batch) == sorted(e.input for e in examples)
    assert len(cut) == 818 and sum(len({len(e.target) for e in batch}) > 1 for batch in cut) <= 9


def test_the_default_run_learns_and_follows_its_curriculum(trained):
    assert trained.accuracy["train"] == 1
    assert trained.history.groupby("complexity")["epoch"].min().tolist() == [1, 7, 17]
    assert trained.manifest.overrides == {} and trained.manifest.recipe["weight_decay"] == 9e-3


def test_an_encoder_decoder_learns_and_tracks_each_antecedent():
    run = probe.train(
        SMALL_LANGUAGE, recipe="fast", hidden=32, learning_rate=0.01, epochs=8, patience=8
    )
    assert run.accuracy["train"] > 0.9
    assert run.predict("Bob sees himself.") == ["see ( bob , bob )"]
    bobs = run.task.tracked()["antecedent:bob"]
    kept = run.history.set_index("epoch").loc[run.manifest.training["kept_epoch"]]
    assert kept["antecedent:bob"] == pytest.approx(count_right(run.network, bobs) / 7)
    with h5py.File(run.path / "states.h5") as states:
        assert (
            len(states["decoder/attention"])
            == len(states["decoder/layer0/cell"])
            == states["decoder/offsets"][-1]
        )


def test_the_seed_decides_the_weights_and_recording_does_not():
    tiny = {"hidden": 8, "epochs": 4}
    plain, recorded = probe.train(record=False, **tiny), probe.train(record_every=2, **tiny)
    assert same_weights(plain.path, recorded.path)
    assert not same_weights(plain.path, probe.train(seed=1, **tiny).path)
    assert same_weights(recorded.path / "epochs/2", probe.train(hidden=8, epochs=2).path)


@pytest.mark.parametrize(
    ("task", "recipe"), [(Possessive(), "paper"), (Possessive(), "fast"), (SMALL_LANGUAGE, "paper")]
)
def test_a_resumed_run_reaches_the_same_weights(task, recipe, monkeypatch):
    monkeypatch.setattr(hooks, "SECONDS_BETWEEN_SAVES", 0)
    plan, resumed_epochs = Plan.of(task, {"hidden": 8, "epochs": 5, "recipe": recipe}), []

    def interrupt(trainer):
        if len(trainer.history) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(plan, hooks=[interrupt])
    with pytest.raises(ProbeError, match="--resume"):
        probe.load(plan.name)
    with pytest.raises(ProbeError, match="unfinished run with other settings"):
        train(plan.seeded(1), Path("checkpoints", plan.name), resume=True)
    resumed = train(plan, resume=True, hooks=[lambda t: resumed_epochs.append(len(t.history))])
    assert resumed_epochs == [4, 5]
    assert same_weights(resumed.path, train(plan).path)


def test_divergence_stops_and_leaves_nothing():
    with pytest.raises(ProbeError, match="diverged in epoch"):
        probe.train(cell="srn", nonlinearity="relu", optimizer="sgd", learning_rate=1e12, hidden=8)
    assert not list(Path("checkpoints").iterdir())


def test_a_finished_run_is_replaced_only_by_force_and_notes_stay():
    probe.train(out="run", hidden=8, epochs=1, record_every=1)
    Path("run/notes.txt").write_text("mine")
    with pytest.raises(ProbeError, match="--force"):
        probe.train(out="run", hidden=8, epochs=1)
    assert probe.train(out="run", hidden=4, epochs=1, force=True).epochs == []
    assert Path("run/notes.txt").read_text() == "mine"
    with pytest.raises(ProbeError, match="is not a run"):
        probe.train(out="run/data", force=True)


def test_a_runs_stored_command_makes_the_same_run(cli):
    task = Reflexive(female_names=2, male_names=1, experiment="4a")
    settings = {"attention": "none", "bidirectional": True, "await_curriculum": True}
    run = probe.train(task, hidden=4, epochs=1, seed=3, **settings)
    again = cli(*shlex.split(run.manifest.command)[1:], "--json").json["run"]
    assert same_weights(run.path, again)


def test_a_curriculum_that_let_in_only_part_of_the_top_complexity_is_reported():
    task = probe.Possessive(branching="mixed", curriculum_counts="tokens")
    (warning,) = probe.train(task, hidden=4, epochs=18, save=False).manifest.warnings
    assert "epoch 18, before the curriculum ended" in warning and "of the 71" in warning
