"""What is proved, what must never be, and what the certificate's checker refuses."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import handbuilt
import numpy as np
import pytest
import torch
from known.drawing import CELLS
from planted import forgeries, planted

import probe
from probe import testing
from probe.models.build import build_network
from probe.proofs import proving
from probe.proofs.certificate import Certificate, Region
from probe.proofs.prover.attempt import Found
from probe.proofs.proving import prove
from probe.proofs.verification import verification
from probe.proofs.weights import Weights

TASK = testing.random_machine(states=3, words=2, seed=0)
QUICK = {"max_length": 12, "walks": 20}


def compiled(**settings):
    return testing.network(TASK, examples=60, **{"cell": "gru", "rotated": False} | settings)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    run = compiled(out=tmp_path_factory.mktemp("proofs") / "sound")
    return run, prove(run, TASK.moore, 4).certificate


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("cell", CELLS, ids=str)
def test_an_exact_network_is_proved(cell, layers):
    run = compiled(layers=layers, rotated=True, **cell)
    assert verification(prove(run, TASK.moore, 4).certificate, run).matches_task


def test_an_lstm_whose_cell_grows_without_end_is_proved():
    run = compiled(cell="lstm", dead=1)
    units = run.network.architecture.hidden
    with torch.no_grad():  # the last unit forgets nothing, and adds 1 at each step
        run.network.encoder.bias_hh_l0[units - 1 :: units] = 30
    certificate = prove(run, TASK.moore, 4).certificate
    assert max(region.high[-1] for region in certificate.regions) == 2**25


def test_a_trained_lstm_is_proved():
    settings = {"hidden": 4, "learning_rate": 0.05, "epochs": 6}
    run = probe.train(probe.Automaton("tomita-1", max_length=8, examples=150), **settings)
    assert prove(run, run.task.machine, 4).certificate


def test_a_relu_network_that_never_forgets_an_error_is_given_up_at_once(exact):
    assert "does not fade" in prove(exact, exact.task.machine, 4).reason


def test_moves_of_several_words_are_proved(exact):
    """An LSTM whose input gates are the units of that network, and so lose any small error."""
    plain, on = exact.network, np.tanh(1)
    shape = replace(plain.architecture, cell="lstm", nonlinearity="tanh")
    gated, units = build_network(shape, plain.vocabulary, 0).requires_grad_(False), shape.hidden
    for name, gain in {"weight_ih_l0": 40, "weight_hh_l0": 40 / on, "bias_ih_l0": 40}.items():
        getattr(gated.encoder, name).zero_()[:units] = gain * getattr(plain.encoder, name)
    gated.encoder.bias_hh_l0[:] = torch.tensor([-20, -30, 30, 30]).repeat_interleave(units)
    gated.readout.load_state_dict(plain.readout.state_dict())
    run = handbuilt.saved(Path("gated"), gated, exact.task, exact.splits)
    assert any(" " in move for move in run.task.machine.moves)
    assert prove(run, run.task.machine, 4).certificate


def test_no_planted_fault_is_proved_or_forged_away():
    rng = np.random.default_rng(0)
    trials = [planted(rng, budget=0.2) for _ in range(4)]
    assert not any(each.proved or each.forgeries_accepted for each in trials)
    assert any(each.proved_without_fault for each in trials)


def test_the_checker_sees_through_both_kinds_of_forgery():
    run = compiled(fault=testing.Leak(TASK.words[0], 1000, TASK.moore.answers[0]))
    not_closed, only_closed = (verification(c, run) for c in forgeries(run, TASK.moore, 2))
    assert "outside all its regions" in not_closed.reason
    assert "may not answer" in only_closed.reason


def test_a_fault_too_deep_for_the_search_holds_but_is_not_proved():
    run = compiled(fault=testing.Clock(900, TASK.moore.answers[0]))
    result = probe.analyze("fsa", run, proof_budget=0.3, **QUICK)
    row = result.runs[0]
    assert (row["verdict"], row["proved"], row["certificate"]) == ("holds", False, None)
    assert "not proved for every length, which is no evidence of a fault" in result.findings[0]


def test_the_provers_word_is_not_taken(sound, monkeypatch):
    monkeypatch.setattr(proving, "search", lambda *_: Found([], 3))
    proof = prove(sound[0], TASK.moore, 4)
    assert proof.certificate is None and "checker rejected" in proof.reason


def test_fsa_writes_a_certificate_that_verify_accepts(sound, cli):
    run, _ = sound
    reply = cli("analyze", "fsa", run.path, "--max-length", 12, "--walks", 20, "--json").json
    row = reply["runs"][0]
    assert (row["verdict"], row["proved"]) == ("holds", True)
    assert reply["findings"][0].startswith("Proved: on every input of the task's grammar")
    assert Path(row["certificate"]).is_relative_to(Path(reply["report"]).parent)
    assert "so the network is always right" in cli("verify", row["certificate"]).out
    assert cli("verify", row["certificate"], "--json").json["matches_task"] is True
    other = compiled(seed=1, rotated=True, out="other")
    assert "other weights" in cli("verify", row["certificate"], "--run", other.path, status=1).out


def test_a_wrong_machine_does_not_read_as_a_right_network():
    run = compiled(strategy=testing.constant(TASK, TASK.moore.answers[0]))
    result = probe.analyze("fsa", run, **QUICK)
    checked = probe.verify(result.runs[0]["certificate"], run)
    assert checked and checked.matches_task is False
    assert run.predict(checked.wrong_on) != [TASK(checked.wrong_on)]
    for sentence in (result.findings[0], str(checked)):
        assert sentence.startswith("Proved, but not right") and "always right" not in sentence


def test_a_budget_of_0_tries_nothing(sound):
    result = probe.analyze("fsa", sound[0], proof_budget=0, **QUICK)
    assert not result.runs[0]["proved"] and "prove" not in result.findings[0].lower()


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({"hidden": 256}, "too large"), ({"hidden": 4, "bidirectional": True}, "one direction")],
)
def test_what_is_out_of_reach_gets_its_reason(settings, reason):
    run = probe.train(probe.Automaton("tomita-1", examples=20), epochs=1, **settings)
    assert reason in prove(run, run.task.machine, 4).reason


def test_another_kind_of_model_gets_its_reason(pointer):
    assert "stock SRN, GRU and LSTM" in prove(pointer, TASK.moore, 4).reason


def with_regions(change):
    return lambda c: replace(c, regions=[change(region) for region in c.regions])


DAMAGE = {
    "outside all its regions": lambda c: replace(c, regions=c.regions[:1]),
    "is outside": with_regions(lambda r: replace(r, low=r.high)),
    "may not answer": with_regions(lambda r: replace(r, low=[-1.0] * len(r.low))),
    "not answer": lambda c: replace(c, outputs=[c.outputs[0]] * len(c.outputs)),
    "does not answer where": lambda c: replace(c, outputs=[None] * len(c.outputs)),
    "moves of the task's grammar": lambda c: replace(
        c, transitions=[dict(list(row.items())[:1]) for row in c.transitions]
    ),
    "words that the network lacks": lambda c: replace(
        c, transitions=[row | {"strange": 0} for row in c.transitions]
    ),
    "answers that the network lacks": lambda c: replace(c, outputs=["?"] * len(c.outputs)),
    "empty or too large": with_regions(lambda r: replace(r, low=[float("nan")] * len(r.low))),
    "empty": with_regions(lambda r: replace(r, low=r.high, high=r.low)),
    "does not fit": with_regions(lambda r: replace(r, state=-1)),
    "not fit the machine or the network": lambda c: replace(c, regions=[Region(0, [0.0], [1.0])]),
    "depth": lambda c: replace(c, depth=-1),
    "other weights": lambda c: replace(c, network_sha256="0" * 64),
}


@pytest.mark.parametrize("reason", DAMAGE)
def test_a_damaged_certificate_is_rejected(sound, reason):
    run, certificate = sound
    checked = verification(DAMAGE[reason](certificate), run)
    assert not checked and reason in checked.reason and str(checked).startswith("Rejected")


def test_a_changed_weight_is_rejected_even_with_its_hash_put_right(sound):
    run, certificate = compiled(), sound[1]
    assert verification(certificate, run)
    with torch.no_grad():
        run.network.encoder.weight_hh_l0.neg_()
    assert "other weights" in verification(certificate, run).reason
    rehashed = replace(certificate, network_sha256=Weights.of(run.network).sha256)
    assert not verification(rehashed, run)


def test_a_file_that_is_no_certificate_gets_an_error(sound, cli):
    text = sound[1].text()
    changes = [{"certificate_format": 2}, {"depth": "3"}, {"outputs": []}, {"transitions": []}]
    changes.append({"outputs": [], "transitions": []})
    for damaged in [text[:-50], "[]", *(json.dumps(json.loads(text) | c) for c in changes)]:
        Path("damaged.json").write_text(damaged)
        assert "cannot be read as a certificate" in cli("verify", "damaged.json", status=2).err
    assert Certificate.parse(text, "It") == sound[1]


def test_a_run_that_has_moved_is_asked_for(sound):
    run, certificate = sound
    shutil.copytree(run.path, "moved")
    text = replace(certificate, run=str(Path("gone").absolute())).text()
    with pytest.raises(probe.ProbeError, match="not there"):
        probe.verify(text)
    assert probe.verify(text, "moved")


def test_fsa_points_to_the_analysis_that_goes_on(leaky):
    assert "`probe analyze dynamics`" in probe.analyze("fsa", leaky).findings[0]
