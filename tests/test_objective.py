"""Training language models, with `objective="next-token"`."""

from pathlib import Path

import numpy as np
import own_code
import pytest
from helpers import analysed

import probe
from probe.models.surprisal import mean_surprisal
from probe.training.descent import prediction_loss

PAIRS = probe.Language(regex="(ab|ba)*", max_length=12, examples=1000)
CELLS = [{"cell": "gru"}, {"cell": "stack"}, {"cell": "transformer", "heads": 2}]


@pytest.mark.parametrize("objective", ["label", "next-token"])
def test_either_objective_gives_the_expressions_own_machine(objective):
    run = probe.train(PAIRS, objective=objective, hidden=16, learning_rate=0.02, epochs=20)
    found, _ = analysed("fsa", run)
    assert found["matches_task"] and found["states"] == 4


@pytest.mark.parametrize("shape", CELLS)
def test_the_loss_is_the_surprisal_of_every_word_and_the_end(shape, cli):
    flags = [word for name, value in shape.items() for word in (f"--{name}", value)]
    task = ["automaton", "tomita-1", "--examples", 100, "--objective", "next-token"]
    assert cli("train", *task, *flags, "--hidden", 8, "--epochs", 2, "--out", "run").status == 0
    run = probe.load("run")
    assert run.manifest.kind == "language model" and run.accuracy == {}
    # Only members train, but it can still be asked about the word that none of them has.
    assert {word for each in run.splits["train"] for word in each.input} == {"1"}
    assert sorted(run.classes) == ["0", "1", "</s>"]
    examples = run.splits["train"][::5]
    bits = mean_surprisal(run.network, [each.input for each in examples])
    assert prediction_loss(run.network, examples).item() == pytest.approx(bits * np.log(2), 1e-4)


def test_a_file_of_sentences_needs_no_targets():
    Path("corpus.txt").write_text("".join(f"the {n} sleeps\n" for n in range(40)))
    run = probe.train("corpus.txt", objective="next-token", hidden=8, learning_rate=0.05, epochs=5)
    assert run.predict("the 7") == ["sleeps"]


def test_a_task_that_writes_sequences_gives_a_model_of_its_inputs():
    task = probe.Reflexive(female_names=2, male_names=1)
    run = probe.train(task, objective="next-token", recipe="fast", hidden=8, epochs=1)
    assert "herself" in run.classes and "(" not in run.classes


def test_a_users_family_is_pointed_to_wrap():
    with pytest.raises(probe.ProbeError, match=r"probe\.wrap"):
        probe.train(PAIRS, cell=own_code.Transformer, objective="next-token")
