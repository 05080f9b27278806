"""What is said of a user's task, inputs or figures is true of them."""

import math
import random
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import own_code
import pandas as pd
import pytest
import torch
from helpers import notebook

import probe
from probe.training import hooks
from probe.training.plan import Plan
from probe.training.train import train

QUICK = {"hidden": 8, "epochs": 1}
SOURCE = Path(own_code.__file__).read_text()


def in_memory(task, **settings):
    return probe.train(task, save=False, **QUICK | settings)


def swept(task=own_code.HasLetter, **study):
    return probe.sweep({"seeds": 1, "settings": QUICK | {"task": task}} | study)


@pytest.mark.parametrize("form", [list, iter, pd.DataFrame])
def test_inputs_of_two_tokens_are_not_taken_for_pairs(form):
    run, inputs = in_memory(own_code.HasLetter), list(product("ab", repeat=2))
    phrases = [" ".join(each) for each in inputs]
    assert (run.logits(form(inputs)) == run.logits(phrases)).all()
    assert probe.evaluate(run, form(inputs))["input"].tolist() == phrases
    assert probe.evaluate(run, form([("a", "no")]))["target"].tolist() == ["no"]


def test_where_they_could_be_either_they_are_refused():
    run = in_memory(probe.Data([(f"{n:b}", str(n % 2)) for n in range(40)]))
    with pytest.raises(probe.ProbeError, match="two tokens, or an input and its target"):
        probe.evaluate(run, [(0, 1), (1, 1)])
    assert probe.evaluate(run, [(["0"], "1")])["target"].tolist() == ["1"]


def test_a_machine_never_joins_several_inputs_into_one():
    run = in_memory("tomita-1", examples=50, recipe="fast", epochs=20)
    (machine,) = probe.analyze("fsa", run, max_length=8, walks=5, proof_budget=0).machines
    assert machine.path(torch.tensor([1, 0])) == machine.path("10")
    for several in (["01", "10"], [0.0, 1.0], {"0", "1"}, pd.DataFrame([[1, 1]])):
        with pytest.raises(probe.ProbeError, match=r"one input at a time|Expected a phrase"):
            machine(several)


class Careless(own_code.HasLetter):
    """Its samples repeat, are of any length up to that wanted, and have a stand-in for a target."""

    def sample(self, complexity, count, rng):
        lengths = rng.integers(1, complexity + 1, count)
        return [probe.Example(tuple(rng.choice(["a", "b"], n).tolist()), ("no",)) for n in lengths]


def test_samples_are_distinct_of_the_complexity_asked_for_and_rightly_answered(caplog):
    items = probe.evaluate(in_memory(Careless), complexity=2)
    found = sorted(zip(items["input"], items["target"], strict=True))
    assert found == [("a a", "yes"), ("a b", "yes"), ("b a", "yes"), ("b b", "no")]
    assert caplog.text.count("Careless.sample gave an input of complexity 1 for 2") == 1


@pytest.mark.parametrize("parent", [probe.Possessive, probe.Reflexive, probe.Automaton])
def test_a_subclass_of_a_built_in_task_loses_no_sample(parent):
    given = {"file": "tomita-4", "examples": 50} if parent is probe.Automaton else {}
    kinds = parent, type("Mine", (parent,), {})
    runs = [in_memory(kind(**given), batch_size=512) for kind in kinds]
    complexity = runs[0].trained_complexities[-1]
    usual, own = (run.task.sample(complexity, 20, np.random.default_rng(0)) for run in runs)
    assert own == usual


def test_a_sample_with_a_new_word_is_refused():
    class Strange(own_code.HasLetter):
        def sample(self, complexity, count, rng):
            return [self.example("z" * complexity)]

    with pytest.raises(probe.ProbeError, match="gave z, which the model cannot read"):
        probe.evaluate(in_memory(Strange), complexity=2)


def test_an_answer_that_is_none_of_the_classes_is_scored_as_wrong():
    class Length(own_code.HasLetter):
        def answer(self, tokens):
            return (str(len(tokens)),)

    items = probe.evaluate(in_memory(Length), complexity=9, count=5)
    assert not items["correct"].any() and items["target_log_probability"].isna().all()


def test_evaluate_takes_any_whole_numbers_as_complexities_and_nothing_else():
    run = in_memory(own_code.HasLetter)
    for given, found in [(np.int64(3), [3]), (np.array([5, 2, 5]), [2, 5])]:
        assert probe.evaluate(run, complexity=given, count=1)["complexity"].tolist() == found
    for wrong in ({"complexity": 0}, {"complexity": 2.5}, {"complexity": []}, {"count": -1}):
        with pytest.raises(probe.ProbeError, match=min(wrong)):
            probe.evaluate(run, **wrong)


@pytest.mark.parametrize("save", [True, False])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("candidate.tanh()", "SIGN * candidate.tanh()"),
        ("self.wanted in tokens else", "(self.wanted in tokens) == (SIGN > 0) else"),
    ],
)
def test_an_open_run_notices_a_change_to_a_value_that_its_code_reads(before, after, save):
    mine = notebook(SOURCE.replace(before, after) + "SIGN = 1")
    run = probe.train(mine.HasLetter, cell=mine.GATED, save=save, **QUICK)
    tracing = probe.Analysis(measure=lambda run, options: {"rows": len(run.trace("a")["hidden"])})
    for use in (probe.evaluate, lambda run: probe.analyze(tracing, run)):
        mine.SIGN = 1
        run.trace("a b")
        mine.SIGN = -1
        with pytest.raises(probe.ProbeError, match="than when the run was made"):
            use(run)


def test_so_does_a_wrapped_model_that_is_kept_in_memory():
    sign = 1
    run = probe.wrap(
        own_code.Transformer(2, 2),
        "tomita-4",
        inputs=["0", "1"],
        classes=["False", "True"],
        forward=lambda model, ids: sign * model(ids),
        examples=50,
        save=False,
    )
    assert len(probe.evaluate(run, ["0 1"])) == 1
    sign = -1
    with pytest.raises(probe.ProbeError, match="than when the run was made"):
        probe.evaluate(run, ["0 1"])


@pytest.mark.parametrize("order_changes", [False, True])
def test_a_run_never_goes_on_with_other_data(order_changes, monkeypatch, caplog):
    monkeypatch.setattr(hooks, "SECONDS_BETWEEN_SAVES", 0)

    class FromASet(own_code.HasLetter):
        def build(self, seed):
            task, splits = super().build(seed)
            random.Random(random.hash_seed).shuffle(splits["train"])
            return task, splits

    def interrupt(trainer):
        raise KeyboardInterrupt

    settings, epochs = QUICK | {"epochs": 2}, []
    monkeypatch.setattr(random, "hash_seed", 0, raising=False)
    with pytest.raises(KeyboardInterrupt):
        train(Plan.of(FromASet(), settings), hooks=[interrupt])
    monkeypatch.setattr(random, "hash_seed", int(order_changes))
    train(Plan.of(FromASet(), settings), resume=True, hooks=[epochs.append])
    assert len(epochs) == (2 if order_changes else 1)
    assert ("gave other data" in caplog.text) == order_changes


@dataclass(frozen=True)
class WithMode(own_code.HasLetter):
    mode: str = probe.option("", "Any text.")


@pytest.mark.parametrize("modes", [["NA", "None"], ["01", "02"], ["1", "1.0"], ["+", "-"]])
def test_a_sweeps_results_have_its_settings_as_they_were_given(modes):
    results = swept(WithMode, grid={"mode": modes}).results
    assert sorted(results["mode"]) == modes
    assert results["accuracy_test"].dtype.kind in "if" and results["bidirectional"].dtype == bool


def test_a_figure_never_replaces_another_column_of_a_sweep():
    class Scored(own_code.HasLetter):
        def scores(self, splits, outputs, history):
            return {"hidden": 7.0}

    seven = probe.Analysis(name="accuracy", measure=lambda run, options: {"test": 7.0})
    assert "column accuracy_test already" in swept(analyses=[seven]).results["error"][0]
    assert "column hidden already" in swept(Scored).results["error"][0]


def test_the_interval_of_a_users_figure_is_not_cut_to_a_guessed_range():
    gain = probe.Analysis(name="my", measure=lambda run, options: {"gain": [0.2, 0.8][run.seed]})
    runs = [in_memory(own_code.HasLetter, seed=seed) for seed in (0, 1)]
    found = probe.analyze(gain, runs).groups[0]["measures"]["gain"]
    assert (found["low"], found["high"]) == pytest.approx((-3.31, 4.31), abs=0.01)
    table = {"name": "gain", "rows": [{"measure": "my_gain"}], "figure": "none"}
    tables = swept(seeds=2, analyses=[gain], tables=[table]).tables
    assert "[-3.31, 4.31]" in tables["table-gain"].to_csv()


def test_a_users_small_figures_and_the_names_of_its_rows_are_shown(exact):
    rates = pd.DataFrame({"cell": ["gru", "srn"], "rate": [0.009, 3e-6]})
    frame = rates.groupby("cell").agg({"rate": ["max"]})
    own = probe.Analysis(
        name="my",
        measure=lambda run, options: {"rate": 0.009, "p": 3e-6},
        parts=lambda found: [probe.Table("rates", "", "", frame)],
    )
    result = probe.analyze(own, exact)
    assert result.findings == ["rate: 0.009; p: 3e-06."]
    page = result.save("out").read_text()
    assert page.count(">0.009</td>") == page.count(">3e-06</td>") == 2
    assert Path("out/tables/rates.csv").read_text() == "cell,rate max\ngru,0.009\nsrn,3e-06\n"
    assert "gru & 0.009" in Path("out/tables/rates.tex").read_text()


def test_a_finding_says_when_some_seeds_gave_no_value():
    gaps = probe.Analysis(measure=lambda run, options: {"size": [1.0, math.nan, 3.0][run.seed]})
    runs = [in_memory(own_code.HasLetter, seed=seed) for seed in range(3)]
    assert "from the 2 with a finite value" in probe.analyze(gaps, runs).findings[0]
