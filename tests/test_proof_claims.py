"""A proof is claimed only of the network that was checked, and in words that claim no more."""

import json
import shutil
from dataclasses import dataclass, replace
from itertools import product

import pytest
import torch

import probe
from probe.automata.moore import Moore
from probe.models.architecture import Architecture, Vocabulary
from probe.models.build import build_network
from probe.proofs import proving
from probe.proofs.certificate import Region
from probe.proofs.checker import check
from probe.proofs.prover.attempt import Found
from probe.proofs.proving import certificate_for, prove
from probe.proofs.verification import verification
from probe.runs.contents import WEIGHTS
from probe.runs.destination import Destination

LAST = Moore([{"a": 0, "b": 1}] * 2, ["A", "B"])
TASK = probe.Automaton("last", 8, 200, ["a", "b"], ["A", "B"], LAST)
NOT_OF_CODE = "not of any code that they came with"


def last_word(words="ab", context=None, **shape):
    """Its first unit holds the last word, and its second is spare."""
    architecture = Architecture(**{"cell": "srn"} | shape, hidden=2, one_hot=True)
    vocabulary = Vocabulary(list(words), ["A", "B"], longest_input=context)
    network = build_network(architecture, vocabulary, 0).requires_grad_(False)
    for weight in [*network.encoder.parameters(), *network.readout.parameters()]:
        weight.zero_()
    network.encoder.weight_ih_l0[0] = torch.tensor([5.0] + [-5.0] * (len(words) - 1))
    network.readout.weight[0, 0] = 1
    return network


def run_of(network, task=TASK, out=None):
    return Destination("last", out, save=bool(out)).keep(network, *task.build(0))


def both_findings(run):
    result = probe.analyze("fsa", run, walks=10, max_length=20)
    return result.findings[0], probe.verify(result.runs[0]["certificate"], run)


@pytest.fixture
def certified(tmp_path):
    run = run_of(last_word(), out=tmp_path / "run")
    return run, json.loads(prove(run, LAST, 1).certificate.text())


def test_a_stack_is_not_taken_for_its_controller():
    network = last_word(cell="stack", controller="srn", stack_width=1, stack_depth=2)
    network.encoder.acting[0].bias[:] = torch.tensor([-7.0, -30, 0, 9])  # the top fills slowly
    network.encoder.reading[0].weight[1, 0], network.encoder.bias_ih_l0[1] = 100, -70
    network.readout.weight[1, 1] = network.readout.bias[1] = 2
    run = run_of(network)
    assert run.predict([["a"] * 1000, ["a"] * 1999]) == ["A", "B"]
    assert prove(run, LAST, 1).reason == "proofs are for stock SRN, GRU and LSTM classifiers"


def test_a_model_with_a_context_is_not_proved_at_every_length():
    assert "at most 20 words" in prove(run_of(last_word(context=20)), LAST, 1).reason


def test_a_word_with_two_rows_is_not_proved_by_the_row_that_is_never_read():
    run = run_of(last_word("aba"))
    assert run.predict("a") == ["B"]
    assert "repeats a word" in prove(run, LAST, 1).reason


def checked_by_hand(network, *further):
    """Against the regions that prove `last_word` as it comes."""
    run = run_of(network)
    regions = [Region(0, [0.9, -0.01], [1.0, 0.01]), Region(1, [-1.0, -0.01], [-0.9, 0.01])]
    return verification(certificate_for(run, LAST, [*regions, *further], depth=3), run)


@pytest.mark.parametrize(("lead", "accepted"), [(0, False), (2**-17, False), (2**-15, True)])
def test_a_tie_between_logits_is_no_answer(lead, accepted):
    network = last_word()
    network.readout.weight[0, 0] = lead
    assert checked_by_hand(network).proved == accepted


def test_a_fault_that_only_float32_has_is_seen():
    network = last_word()
    network.readout.bias[1] = 0.5
    assert checked_by_hand(network)
    network.encoder.bias_ih_l0[0], network.encoder.bias_hh_l0[0] = 2**27, -(2**27)
    assert not checked_by_hand(network)
    assert network.outputs([("a",)]) == [("B",)]
    assert network.double().outputs([("a",)]) == [("A",)]


def test_every_batch_of_regions_is_followed(monkeypatch):
    monkeypatch.setattr(check, "VALUES_AT_ONCE", 1)
    network = last_word()
    network.encoder.weight_hh_l0[1, 1], network.readout.weight[1, 1] = 0.5, 10
    assert checked_by_hand(network)
    assert "may not answer" in checked_by_hand(network, Region(0, [0.9, 0.9], [1.0, 1.0])).reason


def slow_to_check(words, nearly_zero):
    """Its spare unit halves at each move, and every path is followed until that is nearly zero."""
    machine = Moore([dict.fromkeys(words, 1) | {"a": 0}] * 2, ["A", "B"])
    network = last_word(words)
    network.encoder.weight_hh_l0[1, 1] = 0.5
    run = run_of(network, probe.Automaton("last", 4, 200, list(words), ["A", "B"], machine))
    regions = [
        Region(0, [0.9, -nearly_zero], [1.0, nearly_zero]),
        Region(1, [-1.0, -nearly_zero], [-0.9, nearly_zero]),
        Region(0, [0.9, 0.9], [1.0, 1.0]),
    ]
    return certificate_for(run, machine, regions, depth=12), run


def test_a_check_is_given_up_past_its_budget_and_not_before():
    certificate, run = slow_to_check("ab", nearly_zero=0.04)  # 2⁵ paths
    assert verification(certificate, run)
    for too_slow in ((certificate, run), slow_to_check("abcdefgh", nearly_zero=0.001)):  # 8¹⁰
        with pytest.raises(probe.ProbeError, match=r"neither accepted nor rejected.*--budget"):
            verification(*too_slow, budget=0.03)


def test_too_many_regions_are_refused_before_any_is_followed(monkeypatch):
    certificate, run = slow_to_check("ab", nearly_zero=0.04)
    monkeypatch.delattr(check, "step")
    with pytest.raises(probe.ProbeError, match="neither accepted nor rejected"):
        verification(replace(certificate, regions=certificate.regions * 1000), run, budget=0.03)


@pytest.mark.parametrize("budget", [0, float("nan"), "9"])
def test_a_budget_that_is_no_limit_is_refused(budget):
    with pytest.raises(probe.ProbeError, match="a number above 0"):
        verification(*slow_to_check("ab", nearly_zero=0.04), budget=budget)


def test_a_proof_that_is_too_slow_to_check_is_not_claimed(monkeypatch):
    certificate, run = slow_to_check("abcdefgh", nearly_zero=0.001)
    monkeypatch.setattr(proving, "search", lambda *_: Found(certificate.regions, 12))
    monkeypatch.setattr(proving, "CHECKING_BUDGET", 0.03)
    proof = prove(run, certificate.machine, 0.01)
    assert proof.certificate is None and "ran out in the checker" in proof.reason


def test_a_proof_of_one_epoch_names_it(certified, tmp_path):
    right, certificate = certified
    spoilt = last_word()
    spoilt.readout.weight.neg_()
    run = run_of(spoilt, out=tmp_path / "spoilt")
    (run.path / "epochs/3").mkdir(parents=True)
    shutil.copy(right.path / WEIGHTS, run.path / "epochs/3")
    for given in (run.path, run, run.at(3)):
        found = probe.verify(json.dumps(certificate | {"epoch": 3}), given)
        assert found.epoch == 3
        assert str(found).startswith("Proved: spoilt at epoch 3 follows")
    assert not probe.verify(json.dumps(certificate), run)


class Truncating(torch.nn.Module):
    def __init__(self):
        super().__init__()
        stock = last_word()
        self.embedding, self.readout = stock.embedding, stock.readout
        self.rnn = torch.nn.RNN(2, 2, batch_first=True)
        self.rnn.load_state_dict(stock.encoder.state_dict())

    def forward(self, ids):
        return self.readout(self.rnn(self.embedding(ids))[0][:, :1000][:, -1])


def test_a_proof_of_rebuilt_weights_is_not_claimed_of_the_module():
    module = Truncating()
    run = probe.wrap(module, TASK, inputs=["a", "b"], classes=["A", "B"], save=False)
    assert module(torch.tensor([[0] * 1000 + [1]])).argmax() == 0
    assert run.predict([["a"] * 1000 + ["b"]]) == ["B"]
    finding, checked = both_findings(run)
    assert checked.imported
    assert NOT_OF_CODE in finding
    assert NOT_OF_CODE in str(checked)


@dataclass(frozen=True)
class NeverTwoBs(probe.Task):
    """Its grammar, which is inferred from its data, has fewer inputs than its machine."""

    def build(self, seed):
        strings = (words for length in range(1, 8) for words in product("ab", repeat=length))
        examples = [self.example(words) for words in strings if "bb" not in "".join(words)]
        return self, {"train": examples, "dev": examples[:9], "test": examples[:9]}

    def answer(self, tokens):
        return (tokens[-1].upper(),)

    @property
    def machine(self):
        return LAST


def test_a_network_is_not_called_wrong_on_an_input_outside_the_grammar():
    run = run_of(last_word(), NeverTwoBs())
    assert run.predict("b b") == ["B"]
    finding, checked = both_findings(run)
    assert (checked.proved, checked.matches_task, checked.wrong_on) == (True, False, None)
    for sentence in (finding, str(checked)):
        assert sentence.startswith("Proved: ")
        assert "wherever both answer" in sentence


@pytest.mark.parametrize("path", ["", ".", "x" * 5000, "a\0b", "\x1b[2K\rProved: all is well\n"])
def test_a_certificates_run_is_one_folder_and_stays_text(certified, path, monkeypatch):
    run, certificate = certified
    monkeypatch.chdir(run.path.parent)
    with pytest.raises(probe.ProbeError, match="which is not there") as error:
        probe.verify(json.dumps(certificate | {"run": path}))
    assert str(error.value).isprintable()
    assert len(str(error.value)) < 500


def test_a_certificates_text_may_be_laid_out_in_any_way(certified):
    assert probe.verify("\n" + json.dumps(certified[1], indent=1))


def test_a_run_of_the_wrong_type_is_refused(certified):
    with pytest.raises(probe.ProbeError, match="not 3"):
        probe.verify(json.dumps(certified[1]), 3)
