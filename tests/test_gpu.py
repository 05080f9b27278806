"""Training on a GPU against training on the CPU. Skipped where there is none."""

from pathlib import Path

import numpy as np
import pytest
import torch

import probe
from probe import Possessive, Reflexive
from probe.sweeps.ledger import read_rows
from probe.training.fast import replayed
from probe.training.loop import Trainer, batches
from probe.training.plan import Plan
from probe.training.train import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
SMALL = Reflexive(female_names=3, male_names=2)
STUDY = """
seeds = 6
[settings]
task = "reflexive"
female_names = 3
male_names = 2
epochs = 3
[grid]
cell = ["srn", "gru", "lstm"]
"""


def after_training(task, device, settings):
    trainer = Trainer(Plan.of(task, {"hidden": 16, "device": device, **settings}))
    trainer.network.double()
    rng = np.random.default_rng(0)
    cut = batches(trainer.plan.splits["train"], trainer.recipe, rng)[:25]
    return trainer, trainer.learn(cut * 3, rng)


def assert_trains_as_on_the_cpu(task, settings):
    (gpu, ours), (cpu, theirs) = (after_training(task, d, settings) for d in ("cuda", "cpu"))
    assert gpu.descent.recorded and ours == pytest.approx(theirs, rel=1e-5)
    weights = (trainer.network.state_dict() for trainer in (gpu, cpu))
    torch.testing.assert_close(*weights, check_device=False, atol=1e-5, rtol=1e-5)
    return gpu.descent


@pytest.mark.parametrize("cell", ["srn", "gru", "lstm"])
@pytest.mark.parametrize(
    ("task", "settings"),
    [
        (Possessive(), {}),
        (Possessive(), {"recipe": "fast", "layers": 2, "bidirectional": True}),
        (Possessive(complexity=6), {"batch_size": 512}),
        (SMALL, {}),
        (SMALL, {"attention": "none"}),
        (SMALL, {"recipe": "fast", "attention": "additive"}),
    ],
)
def test_replayed_steps_equal_the_cpus(task, settings, cell):
    assert_trains_as_on_the_cpu(task, settings | {"cell": cell})


def test_shapes_past_the_limit_are_trained_without_a_graph(monkeypatch):
    monkeypatch.setattr(replayed, "MOST_GRAPHS", 1)
    descent = assert_trains_as_on_the_cpu(Possessive(), {})
    assert len(descent.recorded) == 1 < len(descent.seen)


def test_results_do_not_depend_on_how_many_runs_share_the_gpu(cli):
    Path("study.toml").write_text(STUDY)
    hashes = []
    for jobs in (1, 8):
        sharing = ["--device", "cuda", "--jobs", jobs]
        data = cli("sweep", "study.toml", *sharing, "--out", jobs, "--json")
        rows = list(read_rows(Path(data.json["results"])))
        assert [row["device"] for row in rows] == ["cuda"] * 18
        hashes.append([probe.load(f"{jobs}/runs/{row['key']}").weights_sha256 for row in rows])
    assert hashes[0] == hashes[1]


@pytest.mark.parametrize(("first", "then"), [("cuda", "cuda"), ("cpu", "cuda"), ("cuda", "cpu")])
def test_a_run_resumes_on_either_device(first, then):
    def plan(device):
        return Plan.of(Possessive(), {"epochs": 4, "curriculum": "none", "device": device})

    def interrupt(trainer):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(plan(first), Path("resumed"), hooks=[interrupt])
    resumed, whole = train(plan(then), Path("resumed"), resume=True), train(plan(then))
    assert list(resumed.history["loss"]) == pytest.approx(list(whole.history["loss"]), rel=1e-2)
    assert first != then or resumed.weights_sha256 == whole.weights_sha256


@pytest.mark.parametrize("task", [Possessive(), SMALL])
def test_a_run_from_the_gpu_is_used_alike_on_both(task):
    probe.train(task, recipe="fast", hidden=32, patience=30, device="cuda", out="run")
    gpu, cpu = (probe.load("run", device=device) for device in ("cuda", "cpu"))
    phrases = [" ".join(each.input) for each in cpu.splits["train"]]
    assert gpu.network.device.type == "cuda"
    assert cpu.history["loss"].iloc[-1] < cpu.history["loss"].iloc[0] / 2
    assert gpu.predict(phrases) == cpu.predict(phrases)
    part = "encoder/layer0/hidden"
    np.testing.assert_allclose(gpu.trace(phrases)[part], cpu.trace(phrases)[part], atol=1e-4)


@pytest.mark.parametrize("cell", ["stack", "transformer"])
@pytest.mark.parametrize(
    ("task", "objective"), [(Possessive(), "label"), (Possessive(), "next-token"), (SMALL, "label")]
)
def test_the_other_families_train_and_are_analysed_as_on_the_cpu(task, objective, cell):
    settings = {"cell": cell, "objective": objective}
    (_, ours), (_, theirs) = (after_training(task, d, settings) for d in ("cuda", "cpu"))
    assert ours == pytest.approx(theirs, rel=1e-3)
    probe.train(task, **settings, hidden=16, epochs=3, device="cuda", out="run")
    gpu, cpu = (probe.load("run", device=device) for device in ("cuda", "cpu"))
    phrases = [each.text for each in cpu.splits["test"]]
    assert gpu.predict(phrases) == cpu.predict(phrases)
    assert probe.report(gpu).findings
