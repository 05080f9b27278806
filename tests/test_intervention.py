import hashlib

import handbuilt
import numpy as np
import pytest
from helpers import analysed

import probe
from probe import ProbeError, testing
from probe.analysis.intervention.shift.decoding import held_out_decoding
from probe.analysis.intervention.shift.shifts import Means
from probe.tasks.sentences import TRANSITIVE, Sentence

WORDS = ["a", "b", "c"]
SUM = testing.machine(0, lambda total, word: (total + WORDS.index(word)) % 3, int, WORDS)
PARITY = testing.machine(0, lambda odd, word: odd ^ (word == "a"), int, WORDS)


def generated(task=SUM, **shape):
    plain = {"cell": "srn", "nonlinearity": "relu", "rotated": False}
    return testing.network(task, max_length=7, examples=200, **plain | shape)


def test_the_referent_subspace_carries_the_answer_and_a_random_one_does_not(trained):
    found, finding = analysed("intervention", trained)
    referent = found["effects"]["referent subspace"]
    assert referent["dimensions"] == 3 and referent["followed"] > 0.8 and referent["random"] < 0.1
    assert referent["erased"] < 0.6 < referent["random_erased"]
    assert {"hidden", "cell"} < set(found["effects"]) and finding.startswith(
        "The network uses the referent."
    )
    assert found["verdict"] == "used" and referent["shuffled"] < 0.2


def test_a_planted_variable_is_decodable_but_has_no_effect(tmp_path):
    run, name = handbuilt.with_planted_name(tmp_path), {"name": lambda prefix: prefix[0]}
    assert (
        analysed("diagnostic", run, variable=[name, "depth"])[0]["variables"]["name"]["accuracy"]
        == 1
    )
    hidden = run.manifest.model.hidden
    found, finding = analysed(
        "intervention", run, variable=name, units=f"{hidden - 4}-{hidden - 1}"
    )
    for target in ("name subspace", "chosen units"):
        assert (found["effects"][target]["changed"], found["effects"][target]["erased"]) == (0, 1)
    assert found["verdict"] == "not-used" and finding.startswith("The name can be decoded, but")
    assert "chosen units of layer 0 (4 dimensions) changes 0%" in finding
    assert found["effects"]["hidden"]["followed"] == 1 and found["effects"]["hidden"]["whole_state"]


def test_a_pointer_reads_the_subject_where_it_stands(pointer):
    effects = analysed("intervention", pointer)[0]["effects"]
    assert effects["subject subspace at the subject"]["followed"] == 1
    assert effects["hidden at the end"]["changed"] == 0
    assert not effects["hidden at the end"]["whole_state"]


def test_it_refuses_where_a_swap_would_mean_nothing(exact, tmp_path):
    constant = handbuilt.constant(tmp_path)
    with pytest.raises(ProbeError, match="rightly in 0 of"):
        probe.analyze("intervention", constant)
    with pytest.raises(ProbeError, match="two different answers in 0 of"):
        probe.analyze("intervention", constant, answers="own")
    with pytest.raises(ProbeError, match="Give units from 0 to"):
        probe.analyze("intervention", exact, units="5-999")


@pytest.mark.parametrize("memory_layer", [0, 1])
def test_layers_are_edited_together_and_each_alone(memory_layer):
    run = generated(layers=2, memory_layer=memory_layer)
    found, finding = analysed("intervention", run)
    state = found["variables"]["state"]
    assert found["verdict"] == "used" and "layers 0 and 1 together" in finding
    assert state["together"]["followed"] == 1 == state["alone"][f"layer {memory_layer}"]["followed"]
    if memory_layer == 0:
        assert "layer 0 gives them in 100%; layer 1 gives them in 0%" in finding
        assert found["effects"]["hidden"]["changed"] == 0 and found["effects_layer"] == 1
    else:
        assert state["alone"]["layer 0"] is None and "layer 0 is not tested" in finding


def test_one_layer_that_another_restores_gives_no_verdict_of_disuse():
    found, finding = analysed("intervention", generated(layers=2), layer=1)
    assert found["variables"]["state"]["doubt"] == "bypassed"
    assert finding.startswith("Cannot tell") and "in layer 1" in finding


def test_noise_gets_no_verdict_and_fools_the_shuffled_control_too():
    def noise(prefix):
        return hashlib.sha256(" ".join(prefix).encode()).digest()[0] % 12

    found, finding = analysed("intervention", generated(dead=55), variable=noise)
    assert found["verdict"] == "not-decodable" and finding.startswith("The noise is not decoded")
    subspace = found["effects"]["noise subspace"]
    assert subspace["random"] < 0.5 < min(subspace["followed"], subspace["shuffled"])


def test_a_label_of_the_whole_sentence_is_not_decoded_by_knowing_the_sentence():
    rng, sentences = np.random.default_rng(0), np.repeat(np.arange(60), 10)
    states = rng.normal(size=(60, 100))[sentences] + 0.01 * rng.normal(size=(600, 100))
    coins, nothing = rng.integers(2, size=60)[sentences], np.zeros(600, int)
    assert not held_out_decoding(states, coins, nothing, sentences, seed=0).is_good
    assert held_out_decoding(states, coins, nothing, np.arange(600), seed=0).is_good


def test_a_loud_copy_that_nothing_reads_does_not_hide_the_use_of_a_quiet_one():
    run = generated(present=[SUM])
    quiet, rnn = slice(run.manifest.model.hidden // 2), run.network.encoder
    rnn.weight_ih_l0[quiet] *= 0.001
    rnn.bias_ih_l0[quiet] *= 0.001
    run.network.readout.weight[:, quiet] *= 1000
    found, _ = analysed("intervention", run)
    assert found["verdict"] == "used" and found["variables"]["state"]["together"]["followed"] == 1


def test_a_variable_that_only_goes_with_the_state_is_not_used():
    def step(total, word):  # the sum, but for a slip on a `c` after 2
        return 0 if (total, word) == (2, "c") else (total + WORDS.index(word)) % 3

    nearly = testing.machine(0, step, int, WORDS)
    found, finding = analysed("intervention", generated(present=[nearly]), variable={"v": nearly})
    assert found["verdict"] == "not-used" and "controlling for the state" in finding


def test_a_variable_that_is_mixed_into_the_state_is_only_part_of_what_is_used():
    run = generated(testing.using(SUM, PARITY))
    found, finding = analysed("intervention", run, variable={"parity": PARITY})
    assert found["verdict"] == "part-of-used" and "not shown to be used by itself" in finding
    assert found["variables"]["parity"]["of_state"]["followed"] == 1


def test_a_variable_that_shares_a_part_with_the_state_is_not_called_unused():
    def odd_bs(prefix):
        return prefix.count("b") % 2

    other = testing.machine(0, lambda odd, word: odd ^ (word == "b"), int, WORDS)
    run = generated(testing.using(SUM, PARITY), present=[other])
    both = {"both": lambda prefix: (PARITY(prefix), odd_bs(prefix))}
    assert analysed("intervention", run, variable=both)[0]["verdict"] == "cannot-tell"


def test_damage_is_not_taken_for_use(monkeypatch):
    def wreck(means, changes):
        return np.random.default_rng(0).normal(0, 10, (len(changes), means.offsets.shape[1]))

    monkeypatch.setattr(Means, "shifts", wreck)
    found, _ = analysed("intervention", generated(PARITY))
    assert found["variables"]["state"]["together"]["changed"] > 0.5
    assert found["verdict"] == "cannot-tell"


def test_given_reflexives_are_the_ones_tested(pointer):
    women = pointer.task.names[:5]
    given = [Sentence.reflexive(name, verb).tokens for name in women for verb in TRANSITIVE[:2]]
    found, finding = analysed("intervention", pointer, input=given)
    assert found["variables"]["subject at the subject"]["pairs"] == 10 * 4
    assert found["variables"]["subject at the end"]["doubt"] == "few-prefixes"
    assert found["verdict"] == "used" and finding.startswith(
        "The network uses the subject that its"
    )


def test_given_inputs_of_any_length_are_spliced_with_their_columns(tmp_path):
    rng, run = np.random.default_rng(0), generated(present=[PARITY])
    inputs = [rng.choice(WORDS, rng.integers(3, 12)).tolist() for _ in range(60)]
    rows = [
        f"{' '.join(words)}\t{' '.join(PARITY(words[: end + 1]) for end in range(len(words)))}"
        for words in inputs
    ]
    (given := tmp_path / "given.tsv").write_text("\n".join(["input\todd", *rows]))
    assert analysed("intervention", run, input=given, variable="odd")[0]["verdict"] == "not-used"
    with pytest.raises(ProbeError, match=r"the given inputs make \d+ pairs? in which"):
        probe.analyze("intervention", run, input=["a b", "b c"])


def test_a_network_that_fails_is_studied_by_its_own_answers():
    one_too_many = testing.machine(
        0, lambda total, word: (total + WORDS.index(word)) % 3, lambda total: (total + 1) % 3, WORDS
    )
    run = generated(strategy=one_too_many, present=[PARITY])
    with pytest.raises(ProbeError, match=r"rightly in 0 of.*--answers own"):
        probe.analyze("intervention", run)
    found, finding = analysed("intervention", run, answers="own", variable=["state", {"v": PARITY}])
    assert [each["verdict"] for each in found["variables"].values()] == ["used", "not-used"]
    assert found["answers"] == "own" and "right or wrong" in finding and "logic" not in finding


def test_seeds_are_summed_up_by_their_verdicts():
    result = probe.analyze("intervention", [generated(seed=seed) for seed in (0, 1)], pairs=40)
    assert result.findings == ["In 2 of 2 networks, the state is used."]
