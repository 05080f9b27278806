"""probe as it is used from a notebook."""

import inspect
import pickle
import pydoc
import subprocess
import sys
from pathlib import Path

import modules
import pandas as pd
import pytest

import probe
from probe.analysis.fsa.options import FsaOptions
from probe.settings import options_of

QUICK = {"hidden": 8, "epochs": 2}
PAIRS = [(f"{n:b}".replace("", " ").strip(), str(n % 2 == 0)) for n in range(1, 60)]
FRAME = pd.DataFrame(PAIRS, columns=["input", "target"])


def test_help_lists_the_options_from_their_declarations():
    training, analysing = (
        pydoc.render_doc(f, renderer=pydoc.plaintext) for f in (probe.train, probe.analyze)
    )
    assert "train(task" in training and "save: False keeps the run in memory" in training
    for line in ("hidden=256: Units in each layer.", "branching='left'", "One of: adam, sgd."):
        assert line in training
    assert f"max_states=64: {options_of(FsaOptions)['max_states'].help}" in analysing
    assert "Options of attribution:" in analysing
    assert "details" in inspect.signature(probe.analyze).parameters
    assert pickle.loads(pickle.dumps(probe.train)) is probe.train


def test_writing_a_task_and_asking_for_help_load_no_torch():
    names = "probe.Task, probe.Cell, probe.Family, probe.option, probe.analyze, probe.train.__doc__"
    script = f"import sys, probe; {names}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_run_in_memory_is_the_saved_one_and_writes_nothing():
    run = probe.train(recipe="fast", save=False, **QUICK)
    found = probe.analyze("diagnostic", run).runs[0]
    assert not list(Path().iterdir())
    saved = probe.train(recipe="fast", **QUICK)
    assert (run.weights_sha256, run.accuracy) == (saved.weights_sha256, saved.accuracy)
    assert run.history["loss"].tolist() == pytest.approx(saved.history["loss"].tolist())
    assert found["status"] == "ok"
    for keywords in ({"out": "run"}, {"resume": True}, {"record_every": 1}):
        with pytest.raises(probe.ProbeError, match="save="):
            probe.train(save=False, **keywords)


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("tomita-4", {"max_length": 6, "examples": 100}),
        ("automaton", {"file": "tomita-2", "max_length": 6, "examples": 50}),
        (PAIRS[10:], {"test": PAIRS[:10]}),
        (FRAME[10:], {"dev": FRAME[5:10], "test": {"short": FRAME[:5]}}),
        ([text.split() for text, _ in PAIRS], {"targets": [target for _, target in PAIRS]}),
        (FRAME.set_axis(["bits", "even"], axis=1), {"input_column": "bits", "target_column": 2}),
    ],
)
def test_train_and_wrap_take_the_same_task_arguments(task, settings):
    trained = probe.train(task, save=False, **settings, **QUICK)
    wrapped = probe.wrap(modules.Pooled(), task, inputs=modules.BITS, save=False, **settings)
    assert trained.splits == wrapped.splits and trained.task == wrapped.task


def test_an_analysis_takes_its_inputs_in_any_form(trained):
    examples = trained.splits["train"][:200]
    texts = [example.text for example in examples]
    Path("inputs.txt").write_text("\n".join(texts))
    forms = texts, [list(each.input) for each in examples], pd.DataFrame({"input": texts}), examples

    def found(given):
        return probe.analyze("geometry", trained, input=given).findings

    expected = found("inputs.txt")
    assert expected != found(texts[:60]) and all(found(form) == expected for form in forms)


def test_an_extracted_machine_runs(exact, leaky, pointer):
    result = probe.analyze("fsa", [exact, leaky, pointer], max_length=20, proof_budget=0)
    machine, drifting, none = result.machines
    assert (machine.verdict, drifting.verdict, none) == ("holds", "drifts", None)
    for example in exact.splits["test"]:
        assert machine(example.text) == machine(example.input) == example.target[0]
    assert machine("ann’s child") == exact.predict("Ann's child")[0]
    start, ann, child = machine.path("Ann's child")
    assert machine.transitions[start]["Ann"] == ann and machine.outputs[child] == machine(
        "Ann's child"
    )
    assert len(machine.states) == 5 and machine("Ann 's") is machine("Ann Ann") is None
    with pytest.raises(probe.ProbeError, match=r"Unknown word 'chld'\. Did you mean 'child'"):
        machine("Ann's chld")
    with pytest.raises(probe.ProbeError, match="one input at a time"):
        machine(["Ann's child", "Bill"])
