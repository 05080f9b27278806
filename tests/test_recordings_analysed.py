"""`diagnostic` and `geometry` on recordings of networks whose answer is known."""

import shutil
import zlib
from pathlib import Path

import h5py
import pytest
import torch
from recorded import WORDS, Reader, opened, seeded
from torch import nn

import probe
from probe import ProbeError

FORMAT_1 = Path(__file__).parent / "format-1"


class Flipper(nn.Module):
    """Holds the parity of the b's read or, if it forgets, only the last word."""

    def __init__(self, forgets=False):
        super().__init__()
        self.embedding, self.forgets = nn.Embedding(2, 2), forgets
        self.embedding.weight.data = torch.tensor([[1.0, 1.0], [-1.0, -1.0]])
        self.state = nn.Identity()

    def forward(self, ids):
        state = torch.ones(len(ids), 2)
        for vector in self.embedding(ids).unbind(1):
            state = self.state(vector + 0 * state if self.forgets else vector * state)
        return state[:, 0] < 0


class Hoarder(nn.Module):
    """Never forgets its first ten words, and so can tell its inputs apart."""

    def __init__(self):
        super().__init__()
        self.embedding, self.state = nn.Embedding(2, 64), nn.Identity()
        self.places = nn.Parameter(torch.randn(10, 64))

    def forward(self, ids):
        state = torch.zeros(len(ids), 64)
        for step, vector in enumerate(self.embedding(ids).unbind(1)):
            kept = (state + vector * self.places[step]).sin() if step < 10 else state + 0 * vector
            state = self.state(kept)
        return state[:, 0] < 0


def parity(tokens):
    return tokens.count("b") % 2


def record(model, rows=300, steps=14, labelled=False):
    ids = seeded(torch.randint, 2, (rows, steps))
    with probe.record(model, "own.h5", inputs=["a", "b"], sites=["state"]) as recorder:
        answers = model(ids)
        if labelled:
            recorder.label(targets=answers, split="validation")
    return "own.h5"


def as_an_earlier_release_wrote_it(empty_rows):
    model, ids = seeded(nn.LSTM, 2, 3, 2, bidirectional=True), seeded(torch.randint, 2, (9, 60))
    with probe.record(model, "own.h5"):
        model(torch.eye(2)[ids])
    sites = opened().sites
    with h5py.File("own.h5", "r+") as file:
        for name in sites:
            del file[name].attrs["site"]
        del file["encoder/tokens"].attrs["crc32"], file.attrs["dropout"]
        file["encoder/tokens"][:empty_rows] = ""
    return sites


def test_what_the_state_holds_is_found_and_the_missing_control_is_named(cli):
    Path("mine.py").write_text("def odd(tokens):\n    return tokens.count('b') % 2\n")
    reply = cli("analyze", "diagnostic", record(Flipper()), "--variable", "mine.py:odd", "--json")
    (finding,), (row,) = reply.json["findings"], reply.json["runs"]
    assert finding.startswith("The variable “odd” can be read from the states, and clearly")
    assert "no untrained network" in finding and "probe.wrap" in finding
    scores = row["variables"]["odd"]
    assert scores["accuracy"] == 1 and scores["surface"] < 0.6 and scores["sites"] == ["state"]
    assert scores["untrained"] is None and row["missing_controls"] == ["untrained"]
    page = Path(reply.json["report"]).read_text()
    assert "Last words or position" in page and "Untrained" not in page


def test_a_network_that_forgets_holds_nothing_but_its_last_word():
    variables = {"parity": parity, "last": lambda tokens: tokens[-1]}
    (finding,) = probe.analyze("diagnostic", record(Flipper(True)), variable=variables).findings
    assert "“last” can be read from the states, but about as well from the last words" in finding
    assert "“parity” cannot be read" in finding
    (row,) = probe.analyze("geometry", "own.h5", variable=parity).runs
    clusters = {name: each["clusters"] for name, each in row["variables"].items()}
    assert clusters == {"last_word": "clear", "parity": "none"}


def test_a_coin_flip_for_each_input_is_not_decodable():
    def coin(tokens):
        return (
            zlib.adler32(str(zlib.crc32(str(tokens[:10]).encode())).encode()) % 2
            if tokens[10:]
            else None
        )

    result = probe.analyze("diagnostic", record(seeded(Hoarder), 40, 40), variable=coin)
    assert "do not settle it" in result.findings[0]
    assert result.runs[0]["variables"]["coin"]["accuracy"] < 0.7


def test_geometry_finds_the_clusters_and_follows_a_recorded_input(cli):
    result = probe.analyze("geometry", Path(record(Flipper())), variable=parity, text="a b b")
    assert result.findings[0].startswith(
        "The states form clear clusters by “parity” (silhouette 1.00"
    )
    assert "They do not cluster by “last_word”" in result.findings[0]
    assert "Untrained" not in result.tables["clusters"]
    assert "states do not cluster by “last_word”" in cli("analyze", "geometry", "own.h5").out
    with pytest.raises(ProbeError, match="does not hold the input 'a c'"):
        probe.analyze("geometry", "own.h5", text="a c")


def test_a_report_uses_the_targets_and_says_what_the_rest_lack(cli):
    reply = cli("report", record(Flipper(), labelled=True), "--json").json
    assert [each["analysis"] for each in reply["analyses"]] == ["diagnostic", "geometry"]
    assert reply["analyses"][0]["runs"][0]["variables"]["target"]["accuracy"] == 1
    assert "probe.wrap" in reply["skipped"]["fsa"]


def test_long_inputs_are_cut_and_lose_their_targets():
    record(Flipper(), 45, 60, labelled=True)
    result = probe.analyze("diagnostic", "own.h5", variable=parity, sample=2000)
    assert list(result.runs[0]["skipped_variables"]) == ["target"]
    assert result.runs[0]["variables"]["parity"]["accuracy"] == 1
    assert "the first 50 tokens of each" in result.save("out").read_text()


def test_changing_weights_and_dropout_are_warned_of():
    model = seeded(nn.GRU, 2, 3, 2, dropout=0.1)
    with probe.record(model, "own.h5"):
        for _ in range(2):
            model(torch.eye(2)[seeded(torch.randint, 2, (9, 20))])
            model.bias_hh_l0.data += 1
    changed, noisy = probe.analyze("geometry", "own.h5").runs[0]["warnings"]
    assert "weights changed" in changed and "dropout" in noisy


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("analyze fsa own.h5", "probe.wrap(model, task)"),
        ("predict own.h5 a", "is a recording"),
        ("analyze diagnostic own.h5", "--variable FILE.py:NAME"),
        ("analyze geometry own.h5 --input new.txt", "cannot be given new inputs"),
        ("analyze geometry own.h5 --epoch 1", "no epochs"),
        ("analyze geometry own.h5 --part gate", "Unknown part"),
        ("analyze geometry own.h5 own.h5", "by itself"),
        ("analyze geometry other.h5", "no recording"),
        ("analyze geometry cut.h5", "damaged"),
        ("report own.h5 --compare cell", "no settings"),
    ],
)
def test_what_a_recording_cannot_do_is_said(cli, arguments, message):
    Path("cut.h5").write_bytes(Path(record(Flipper(), 30, 6)).read_bytes()[:3000])
    assert message in cli(*arguments.split(), status=2).err


def test_an_earlier_releases_file_has_the_same_sites_and_its_empty_tokens_are_named():
    sites = as_an_earlier_release_wrote_it(empty_rows=18)
    described, inferred = (
        {name: (site.role, site.layer, site.causal) for name, site in each.items()}
        for each in (sites, opened().sites)
    )
    assert described == inferred
    empty, unchecked = probe.analyze("geometry", "own.h5").runs[0]["warnings"]
    assert "2 of its 60 inputs have empty tokens" in empty and "earlier release" in unchecked
    as_an_earlier_release_wrote_it(empty_rows=540)
    with pytest.raises(ProbeError, match="every input in it has empty tokens"):
        probe.analyze("diagnostic", "own.h5", variable=parity)


def test_a_runs_own_states_are_a_recording_with_variables():
    shutil.copy(FORMAT_1 / "possessive" / "states.h5", "alone.h5")
    diagnostic, geometry = probe.report("alone.h5").runs
    assert diagnostic["variables"] and geometry["variables"] and not diagnostic["warnings"]


def recorded_with_padding(ids, targets, paddings):
    model = seeded(Reader, bidirectional=True)
    with probe.record(model, "own.h5", inputs=list(WORDS)) as recorder:
        for padding in paddings:
            model(nn.functional.pad(ids, padding))
            recorder.label(targets=targets)
    (row,) = probe.analyze("diagnostic", "own.h5").runs
    return row["variables"]["target"]


def test_an_input_counts_once_however_it_was_padded():
    ids, coins = seeded(torch.randint, 1, 4, (30, 10)), seeded(torch.randint, 2, (30,))
    scores = recorded_with_padding(ids, coins, [(0, 1), (0, 2), (1, 0), (2, 1)])
    assert scores["tested_inputs"] == 30


def test_padding_does_not_hide_the_last_words_from_the_baseline():
    ids = seeded(torch.randint, 1, 4, (60, 8))
    assert recorded_with_padding(ids, ids[:, -1], [(0, 3)])["surface"] == 1


def test_inputs_of_nothing_but_padding_are_refused():
    with pytest.raises(ProbeError, match="nothing but padding"):
        recorded_with_padding(torch.zeros(3, 2, dtype=torch.long), range(3), [(0, 0)])


def test_a_target_outlasts_a_later_reading_without_one():
    model, ids = Flipper(), seeded(torch.randint, 2, (60, 12))
    with probe.record(model, "own.h5", sites=["state"]) as recorder:
        recorder.label(targets=model(ids))
        model(ids.flip(0))
    assert probe.analyze("diagnostic", "own.h5").runs[0]["variables"]["target"]["accuracy"] == 1
