"""A study's answers to its own claims, on rows in which an effect is planted, or none is."""

import csv
import io
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import probe
from probe.reporting.exports import plain
from probe.results.rounding import decimal
from probe.sweeps.answers import answers_to
from probe.sweeps.cells import fill
from probe.sweeps.findings import of_claim
from probe.sweeps.ledger import Ledger, read_rows
from probe.sweeps.report import study_document
from probe.sweeps.study_file import BUILT_IN, read_study, study_of

REPORTS = Path(__file__).parents[1] / "reports"
TABLE = {
    "name": "t",
    "grid": {"cell": ["srn", "gru", "lstm"]},
    "columns": {"weight_decay": [0.009, 0.0]},
}
HELPS = {"contrast": {"weight_decay": [0.009, 0]}, "expect": "higher"}
NOISE = [0.02, -0.03, 0.01, 0.04, -0.04, 0.0, 0.03, -0.02]


def study_with(claim, seeds=5, table=TABLE, **more):
    claims = [{"question": "Is it so?", "table": "t"} | claim]
    return study_of({"seeds": seeds, "tables": [table], "claims": claims} | more)


def results_of(plans, score):
    scores = ((plan, score(plan.settings)) for plan in plans)
    return {
        plan.key: {"seed": str(plan.procedure.seed), "accuracy_test": str(value)}
        for plan, value in scores
        if value is not None
    }


def answered(study, score):
    (table,) = study.tables
    cells = fill(study, table, results_of(study.plans(), score))
    return answers_to(study.claims[0], table, cells)


def replies(claim, score, seeds=5):
    return [answer.reply for answer in answered(study_with(claim, seeds), score)]


def sentence(claim, score, seeds=5):
    study = study_with(claim, seeds)
    return of_claim(study.claims[0], answered(study, score)).text


def planted(**gains):
    """Without decay, each named cell gains so much."""

    def score(settings):
        if settings["weight_decay"]:
            return 0.4
        return 0.4 + gains.get(settings["cell"], 0) + NOISE[settings["seed"]]

    return score


def test_a_planted_effect_is_found_in_its_own_setting_and_no_other():
    assert sentence(HELPS, planted(gru=0.3, lstm=-0.3)) == (
        "Is it so? Yes for GRU (from 0.40 to 0.70). No for LSTM (from 0.40 to 0.10). Cannot tell "
        "for SRN (from 0.40 to 0.40). (Test accuracy, from weight decay 0.009 to no weight decay; "
        "“yes” means a rise; 5 seeds.)"
    )
    assert replies(HELPS | {"expect": "lower"}, planted(gru=0.3, lstm=-0.3))[1:] == ["no", "yes"]
    assert replies(HELPS | {"expect": "different"}, planted(lstm=-0.3))[2] == "yes"


def test_with_none_planted_none_is_claimed():
    assert "Yes" not in sentence(HELPS, planted()) and "No " not in sentence(HELPS, planted())


@pytest.mark.parametrize("levels", [6, 1000])
def test_noise_is_seldom_taken_for_an_effect_however_many_settings_there_are(levels):
    """Without the correction, eight settings give a false answer about a third of the time."""
    table = TABLE | {"grid": {"hidden": list(range(1, 9))}}
    study = study_with(HELPS | {"expect": "different"}, seeds=4, table=table)
    cells = fill(study, study.tables[0], results_of(study.plans(), lambda _: 0.5))
    rng, false = np.random.default_rng(0), 0
    for _ in range(60):
        for cell in cells:
            cell.values.update(enumerate((rng.binomial(levels, 0.5, 4) / levels).tolist()))
        answers = answers_to(study.claims[0], study.tables[0], cells)
        false += any(answer.reply != "cannot tell" for answer in answers)
    assert false <= 7


def test_no_effect_is_claimed_only_from_a_narrow_interval_and_enough_seeds():
    def wide(settings):
        return 0.5 + 10 * NOISE[settings["seed"]] * (settings["weight_decay"] == 0)

    within = HELPS | {"margin": 0.1}
    assert replies(within, planted()) == ["no"] * 3
    assert replies(within, planted(), seeds=4) == ["cannot tell"] * 3
    assert replies(within, wide) == ["cannot tell"] * 3
    assert replies(within, lambda _: 1.0) == ["cannot tell"] * 3  # five ties may be luck


@pytest.mark.parametrize(("gain", "reply"), [(1, "yes"), (1 / 6, "cannot tell")])
def test_equal_differences_convince_only_if_they_are_large(gain, reply):
    assert replies(HELPS, lambda s: gain * (s["weight_decay"] == 0), seeds=3) == [reply] * 3


def test_a_level_needs_its_whole_interval_past_the_bar_and_three_seeds():
    score, where = planted(gru=0.3, lstm=0.1), {"where": {"weight_decay": 0}}
    assert replies(where | {"at_least": 0.5}, score) == ["no", "yes", "cannot tell"]
    assert replies(where | {"at_most": 0.5}, score) == ["yes", "no", "cannot tell"]
    assert replies(where | {"at_least": 0.5}, score, seeds=2) == ["cannot tell"] * 3


@pytest.mark.parametrize(("seeds", "reply"), [(5, "cannot tell"), (6, "yes")])
def test_a_share_of_runs_is_tested_exactly(seeds, reply):
    table = {"name": "t", "rows": [{"measure": "accuracy_test=0.5|1"}]}
    study = study_with({"at_least": 0.5}, seeds, table)
    assert [each.reply for each in answered(study, lambda _: 1)] == [reply]


def test_what_is_not_run_is_not_answered_and_unequal_seeds_keep_the_tables_means():
    def score(settings):
        is_missing = settings["weight_decay"] == 0 and settings["seed"] > 3
        if settings["cell"] == "srn" or is_missing:
            return None
        return planted(gru=0.5)(settings) + 0.1 * (settings["seed"] == 4)

    srn, gru, _ = answered(study_with(HELPS), score)
    assert (srn.reply, gru.reply) == ("not run", "yes")
    assert gru.change.mean == pytest.approx(gru.cell.estimate.mean - gru.base.estimate.mean)


def test_a_published_figure_is_set_against_the_spread_over_splits():
    table = {"name": "t", "rows": [{"label": str(x), "published": [x]} for x in (0.7, 0.8)]}
    study = study_with({"published": True}, seeds=21, table=table, seeds_per_split=2)
    assert [plan.settings["split_seed"] for plan in study.plans(5)] == [0, 0, 1, 1, 2]
    near, far = answered(study, lambda s: 0.4 + 0.2 * (s["split_seed"] % 2) + NOISE[s["seed"] % 2])
    assert len(near.cell.values) == 10  # the eleventh split has only one of its seeds
    assert near.cell.estimate.high < 0.6
    assert near.cell.shown.high == pytest.approx(0.495 + 2.262 * 0.10541 * 1.1**0.5, abs=1e-3)
    assert (near.reply, far.reply) == ("cannot tell", "no")


def test_a_figure_that_no_split_reached_is_not_called_reproduced():
    table = {"name": "t", "rows": [{"label": str(x), "published": [x]} for x in (0.57, 0.65)]}
    study = study_with({"published": True}, seeds=10, table=table, seeds_per_split=1)
    reached, beyond = answered(study, lambda s: 0.42 + 0.16 * (s["seed"] % 2))
    assert beyond.cell.shown.high > 0.65
    assert (reached.reply, beyond.reply) == ("yes", "cannot tell")


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({}, "needs exactly one of"),
        ({"at_least": 0, "at_most": 1}, "needs exactly one of"),
        ({"at_least": 0, "table": "u"}, "Unknown table 'u' in claims"),
        ({"at_least": 0, "where": {"hidden": 8}}, "where.hidden is not among the table's"),
        ({"at_least": 0, "where": {"cell": "stack"}}, "the table has only: srn, gru, lstm"),
        ({"at_least": 0, "where": {"cell": []}}, "the table has only"),
        ({"at_least": 0, "margin": 0.1}, "need a `contrast`"),
        ({"at_lest": 0}, "Did you mean 'at_least'"),
        ({"contrast": {"cell": ["gru"]}}, "with two values or more"),
        ({"contrast": {"cell": ["gru", "GRU"]}}, "with two values or more"),
        (HELPS | {"where": {"weight_decay": 0}}, "leave out the setting"),
        (HELPS | {"expect": "better"}, "one of higher, lower, different"),
        ({"published": True}, "needs a table with published figures"),
    ],
)
def test_a_claim_that_cannot_be_tested_is_refused(claim, message):
    with pytest.raises(probe.ProbeError, match=message):
        study_with(claim)


def numbers_in(data):
    if isinstance(data, dict | list):
        inner = data.values() if isinstance(data, dict) else data
        return {number for each in inner for number in numbers_in(each)}
    if isinstance(data, int | float) and not isinstance(data, bool):
        return {decimal(data), f"{data:g}", f"{data:,}"}
    return set()


@pytest.mark.parametrize("name", [name for name in BUILT_IN if (REPORTS / name).exists()])
def test_a_built_in_study_states_only_its_figures_and_can_be_run_again(name):
    study, ledger = read_study(name), Ledger(REPORTS / name)
    document = study_document(study, ledger, "", script=lambda each: each)
    (chapter,) = document.chapters
    assert re.match(r".*\? (Yes|No|Cannot tell)\b", chapter.findings[0])
    for text, figures in zip(chapter.findings, plain(chapter.answers), strict=True):
        assert "_" not in text
        stated = text.removeprefix(figures.get("question", ""))
        for words in [*filter(None, [figures.get("figures_are")]), *names_in(figures)]:
            stated = stated.replace(words, "")
        assert set(re.findall(r"-?\d[\d,]*\d\b(?!\.\d)|-?\d+(?:\.\d+)?", stated)) <= numbers_in(
            figures
        )

    def keys(selection):
        where = [f"{k}={','.join(map(str, values))}" for k, values in selection.where.items()]
        tables = [selection.table] if selection.table else []
        return {plan.key for plan in study.plans(selection.seeds, tables, where)}

    again = set().union(*map(keys, document.reproduction))
    assert again == {row["key"] for row in read_rows(ledger.results)}


def names_in(figures):
    names = (case["name"] for case in figures.get("cases", []))
    return sorted(filter(None, names), key=len, reverse=True)


def test_a_report_exports_numbers_and_its_commands_give_its_findings(cli, monkeypatch):
    text = (
        'seeds = 3\n[settings]\nhidden = 4\nepochs = 1\nrecipe = "fast"\n'
        '[[tables]]\nname = "t"\ncolumns.cell = ["srn", "gru"]\nfigure = "none"\n'
        '[[claims]]\nquestion = "Is a GRU better?"\ntable = "t"\ncontrast.cell = ["srn", "gru"]'
    )
    Path("s.toml").write_text(text)
    cli("sweep", "s.toml", "--where", "cell=gru")
    cli("sweep", "s.toml", "--seeds", 2)
    first = cli("sweep", "s.toml", "--report-only", "--json").json
    folder = Path(first["report"]).parent
    assert json.loads((folder / "result.json").read_text())["answers"] == first["answers"]

    exported = pd.read_csv(folder / "tables/table-t.csv").set_index("cell")
    rows = pd.read_csv(first["results"]).groupby("cell")["accuracy_test"]
    assert exported["mean"].to_dict() == pytest.approx(rows.mean().to_dict())
    for path in folder.glob("tables/*.csv"):
        for row in csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))):
            assert all(float(row[name]) <= 3 for name in ("mean", "low", "high", "n"))

    commands = re.findall(r"probe (sweep [^<\n]*)", Path(first["report"]).read_text())
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    Path("s.toml").write_text(text)
    again = [cli(*shlex.split(command), "--json").json for command in commands]
    assert again[-1]["answers"] == first["answers"]
