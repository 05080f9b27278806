"""Studies with awkward labels, values and gaps, whose reports must still say only what is so."""

import math
from dataclasses import dataclass
from pathlib import Path

import pytest

import probe
from probe.results.parts import Chart
from probe.settings import option
from probe.sweeps.ledger import Ledger
from probe.sweeps.report import study_document
from probe.sweeps.selections import Selection
from probe.sweeps.study_file import study_of
from probe.tasks import Possessive

CELLS = {"cell": ["lstm", "gru"]}
TRAIN = {"measure": "accuracy_train"}


@dataclass(frozen=True)
class Sized(Possessive):
    name = "sized"
    n: int = option(1, "A setting that has the name of an exported figure.")


def study(claim=None, top=None, **table):
    claims = [{"question": "So?", "table": "t"} | claim] if claim else []
    return study_of({"tables": [{"name": "t"} | table], "claims": claims} | (top or {}))


def record(of, score):
    """`score` gives a run's test accuracy, or its columns, or None if it is not done."""
    for plan in of.plans():
        if (found := score(plan.settings)) is not None:
            figures = found if isinstance(found, dict) else {"accuracy_test": found}
            Ledger(Path()).add({"key": plan.key, "status": "ok"} | plan.settings | figures, [])


def document(of, score):
    record(of, score)
    return study_document(of, Ledger(Path()), "", script=lambda selections: selections)


def findings(of, score):
    return document(of, score).chapters[0].findings


def part(of, score, name):
    return next(each for each in document(of, score).chapters[0].parts if each.name == name)


def low_test_high_train(settings):
    seed = settings["seed"]
    return {"accuracy_test": 0.2 + 0.01 * seed, "accuracy_train": 0.9 + 0.02 * seed}


def is_gru(settings):
    return settings["cell"] == "gru"


@pytest.mark.parametrize("labels", [("", ""), ("1.1", "1.10"), ("a", "A"), ("a ", "NaN")])
def test_a_cell_is_compared_within_its_own_row_whatever_the_labels(labels):
    rows = [{"label": labels[0]}, {"label": labels[1]} | TRAIN]
    compared = study(columns=CELLS, rows=rows, compare="cell")
    numbers = part(compared, low_test_high_train, "differences-t").numbers
    assert list(numbers["change_mean"]) == [0, 0]


def test_where_takes_the_label_as_it_is_written():
    rows = [{"label": "1.1"}, {"label": "1.10"} | TRAIN]
    asked = study({"where": {"row": "1.1"}, "at_least": 0.5}, rows=rows)
    assert findings(asked, low_test_high_train)[0].startswith("So? No: 0.21 ")


def test_an_answer_names_the_settings_that_it_is_held_to():
    rows = [{"label": "short"}, {"label": "long", "settings": {"complexity": 4}}]
    asked = study(
        {"where": {"row": "long", "cell": "gru"}, "at_least": 0.5}, columns=CELLS, rows=rows
    )
    assert "(Test accuracy, for long, GRU; “yes” means" in findings(asked, lambda _: 1.0)[0]


@pytest.mark.parametrize("regex", ["1", "01", "1e1", "10", "a|b", "A|b"])
def test_where_picks_one_pattern_and_none_that_is_only_like_it(regex):
    patterns = ["1", "01", "1e1", "10", "a|b", "A|b"]
    swept = study(settings={"task": "language"}, columns={"regex": patterns})
    assert [plan.settings["regex"] for plan in swept.plans(1, [], [f"regex={regex}"])] == [regex]


def test_a_string_of_tokens_is_not_counted_as_the_number_that_it_looks_like():
    counted = study(top={"seeds": 5}, rows=[{"measure": "witness=1"}])
    witnesses = ["1", "01", "001", "1.0", "0_1"]
    numbers = part(counted, lambda s: {"witness": witnesses[s["seed"]]}, "table-t").numbers
    assert list(numbers["mean"]) == [0.4]


def test_a_mean_just_under_the_bar_is_not_written_as_the_bar():
    asked = study({"at_least": 0.9}, top={"seeds": 5})
    said = findings(asked, lambda s: 0.896 + 0.0005 * s["seed"])[0]
    assert said.startswith("So? No: 0.897 [0.896, 0.898].")


def test_a_small_figure_that_is_no_share_keeps_its_digits():
    asked = study({"contrast": CELLS}, columns=CELLS, rows=[{"measure": "slope"}])

    def slope(settings):
        return {"slope": (-0.0062 if is_gru(settings) else -0.0141) + 1e-7 * settings["seed"] ** 2}

    assert findings(asked, slope)[0].startswith(
        "So? Yes: from -0.0141 to -0.0062, a change of 0.0079"
    )
    assert part(asked, slope, "table-t").frame.iloc[0, 1].startswith("-0.0141 [")


def test_the_rule_names_what_is_contrasted_and_a_row_without_a_label_has_a_name():
    asked = study({"contrast": CELLS}, columns=CELLS, rows=[{}, {"label": "b"} | TRAIN])
    assert findings(asked, low_test_high_train)[0] == (
        "So? Cannot tell for test accuracy (from 0.21 to 0.21) and b (from 0.92 to 0.92). "
        "(Test accuracy and "
        "training accuracy, from LSTM to GRU; “yes” means a change either way; 3 seeds.)"
    )


def test_differences_of_one_input_in_six_are_equal_despite_the_files_rounding():
    asked = study({"contrast": CELLS}, columns=CELLS)
    assert findings(asked, lambda s: (1 + s["seed"] + is_gru(s)) / 6)[0].startswith(
        "So? Cannot tell: from 0.33 to 0.50, a change of 0.17 (all equal)."
    )


def test_so_are_pooled_means():
    def score(settings):
        return [6, 4][is_gru(settings)] / 6 if settings["seed"] == 0 else 5 / 6

    pooled = study(settings=CELLS, rows=[{"published": [0.6]}])
    assert part(pooled, score, "table-t").frame.iloc[0, 1] == (
        "0.83 (all equal) n=3; paper 0.6 (not ruled out)"
    )


def test_a_difference_that_is_shown_but_too_small_to_matter_is_a_no():
    asked = study({"contrast": CELLS, "margin": 0.1}, {"seeds": 5}, columns=CELLS)
    found = findings(asked, lambda s: 0.5 + is_gru(s) * (0.06 + 0.001 * s["seed"]))
    assert found[0].startswith("So? No: from 0.50 to 0.56")


def test_a_share_changes_by_at_most_one():
    asked = study({"contrast": CELLS}, columns=CELLS)
    assert "[0.65, 1.00]" in findings(asked, lambda s: is_gru(s) * (1 - 0.1 * s["seed"]))[0]


def test_by_split_a_bar_is_stated_with_the_interval_that_decides_it():
    asked = study({"at_least": 0.7}, {"seeds": 20, "seeds_per_split": 2})
    assert findings(asked, lambda s: 0.7 + 0.02 * s["split_seed"])[0].startswith(
        "So? Yes: 0.79 [0.75, 0.83]."
    )


@pytest.mark.parametrize(
    ("measure", "value", "words"),
    [
        ("acuracy", 1, "Cannot tell: the runs have no value. No run has a value under “acuracy”"),
        ("v=drift", "drifts", "No run has “drift” under “v” in results.csv, only “drifts”."),
        ("v=drifts|hold", "drifts", "No run has “hold” under “v”"),
        ("v=1", math.nan, "Cannot tell: the runs have no value."),
        ("v", math.inf, "Some runs have an infinite value under “v”"),
        ("v", -math.inf, "Some runs have an infinite value under “v”"),
        ("v", -1234567.5, "No: -1234567.50 (all equal)"),
        ("v==1", 1, "No run has “=1” under “v”"),
        ("v=+", "+", "Yes: 1.00 [0.54, 1.00]"),
        ("v", True, "Yes: 1.00 [0.54, 1.00]"),
    ],
)
def test_a_measure_is_counted_or_the_report_says_why_not(measure, value, words):
    asked = study({"at_least": 0.5}, {"seeds": 6}, rows=[{"measure": measure}])
    assert words in " ".join(findings(asked, lambda _: {"v": value}))


def test_a_misspelt_value_is_noticed_without_a_claim_too():
    found = findings(study(rows=[{"measure": "v=hold"}]), lambda _: {"v": "holds"})
    assert found[1] == "No run has “hold” under “v” in results.csv, only “holds”."


@pytest.mark.parametrize(
    ("top", "table", "lacking"),
    [({}, {"settings": CELLS}, None), ({"seeds_per_split": 2}, {}, None), ({}, {}, 0)],
)
def test_a_few_perfect_runs_never_show_that_nearly_all_are(top, table, lacking):
    perfect = [{"measure": "accuracy_test=1"}]
    asked = study({"at_least": 0.95}, {"seeds": 6} | top, rows=perfect, **table)
    found = findings(asked, lambda s: {} if s["seed"] == lacking else 1.0)
    assert found[0].startswith("So? Cannot tell: 1.00 [")


def test_a_run_without_a_value_does_not_take_its_split_with_it():
    def score(settings):
        return 1.0 if settings["split_seed"] < 3 else 0.0 if settings["seed"] % 2 else math.nan

    asked = study({"at_least": 0.9}, {"seeds": 20, "seeds_per_split": 2})
    assert findings(asked, score)[0].startswith("So? No: 0.30 ")
    assert part(asked, score, "table-t").frame.iloc[0, 1].endswith("n=10, less 7 runs")


def test_a_range_owns_up_to_the_runs_without_a_value():
    assert findings(study(columns=CELLS), lambda s: math.nan if is_gru(s) else 0.5)[0] == (
        "The mean test accuracy is 0.50 in every setting that has one. "
        "That leaves out 3 runs with no value (GRU)."
    )


@pytest.mark.parametrize(
    "table",
    [
        {"columns": CELLS, "rows": [{"settings": {"cell": "srn"}}]},
        {"grid": CELLS, "rows": [{"settings": {"cell": "srn"}}]},
        {"grid": CELLS, "columns": {"cell": ["srn"]}},
    ],
)
def test_a_setting_that_the_table_would_override_is_refused(table):
    with pytest.raises(probe.ProbeError, match="cell is also in the table's grid or columns"):
        study(**table)


@pytest.mark.parametrize(
    ("measure", "values", "published"),
    [
        ("accuracy_test", [0.22, 0.26, 0.3, 0.34, 0.38], 0.22),  # the interval starts at 0.2215
        ("accuracy_test", [0.95, 0.952, 0.954, 0.956, 0.958], 0.9),
        ("epochs_run", [23, 23, 23, 23, 24], 23.5),
    ],
)
def test_a_mark_does_not_contradict_the_figures_beside_it(measure, values, published):
    table = study(top={"seeds": 5}, rows=[{"measure": measure, "published": [published]}])
    entry = part(table, lambda s: {measure: values[s["seed"]]}, "table-t").frame.iloc[0, 1]
    assert entry.endswith("(agrees)")


def test_a_count_of_published_figures_owns_up_to_the_runs_without_a_value():
    table = study(top={"seeds": 5}, rows=[{"published": [0.5]}])
    assert "That leaves out 2 runs" in findings(table, lambda s: 0.5 if s["seed"] < 3 else {})[0]


def test_a_published_figure_does_not_crowd_out_a_difference():
    both = study(columns=CELLS, compare="cell", rows=[{"published": [0.5, 0.9]}])
    difference, agreement, _ = findings(both, lambda s: 0.5 + 0.4 * is_gru(s))
    assert "is higher for GRU" in difference and agreement.startswith("2 published figures")


def test_a_value_of_where_that_picks_nothing_is_pointed_out(caplog):
    assert len(study(columns=CELLS).plans(1, [], ["cell=gru,lsmt"])) == 1
    assert "has cell=lsmt, only lstm, gru" in caplog.text


def test_the_script_says_if_the_runs_had_another_device():
    made = document(study(), lambda _: {"accuracy_test": 1, "device": "cuda"})
    assert "# Some runs were trained on another device: cuda." in made.reproduction


def test_an_answer_owns_up_to_missing_values_and_few_seeds():
    asked = study({"at_least": 0.5}, {"seeds": 5})
    answer, caveat, _ = findings(asked, lambda s: 1.0 if s["seed"] < 3 else math.nan)
    assert answer.endswith("3 seeds, leaving out 2 runs with no value.)")
    assert caveat.endswith("3 seeds show no such run with a chance of 0.51.")


def test_a_published_claim_needs_three_seeds_and_a_figure():
    rows = [{"published": [0.5, math.nan]}]
    asked = study({"published": True}, {"seeds": 2}, columns=CELLS, rows=rows)
    assert findings(asked, lambda s: float(s["seed"]))[0].startswith(
        "So? Cannot tell for LSTM (0.50 against 0.5) and GRU (0.50, with no published figure"
    )


def test_a_few_small_counts_of_epochs_are_not_taken_for_shares():
    epochs = study(rows=[{"measure": "v", "published": [1.2]}])
    cell = part(epochs, lambda s: {"v": min(s["seed"], 1)}, "table-t").frame.iloc[0, 1]
    assert cell == "0.67 [0.00, 2.10] n=3; paper 1.2 (not ruled out)"


def test_only_an_accuracy_can_be_perfect_and_every_perfect_run_counts():
    def score(settings):
        return {"accuracy_test": 1, "v": "bad", "w": "x" if settings["seed"] else None}

    assert findings(study(beside="w"), score)[1] == (
        "Of the 3 runs with a perfect score, the w is “x” in 2. It is missing in 1."
    )
    counting = study(beside="w", rows=[{"measure": "v=bad"}])
    assert "perfect" not in " ".join(findings(counting, score))


def test_the_report_counts_just_the_runs_that_its_means_have():
    record(study(settings={"cell": "srn"}), lambda _: {"status": "failed", "error": "of old"})
    record(study(top={"seeds": 2}), lambda _: 0.5)
    made = document(study(top={"seeds": [7, 8, 9]}), lambda _: 0.5)
    assert made.chapters[0].findings[1:] == [
        "3 of 3 runs are done.",
        "The means also take in 2 runs of other seeds.",
    ]
    assert made.reproduction[1].startswith("# It leaves out 2 runs")


def test_runs_that_wait_for_their_split_are_not_forgotten():
    unfinished = study(top={"seeds": 3, "seeds_per_split": 5})
    assert findings(unfinished, lambda _: 0.5)[1].startswith("The means leave out 3 runs")


@pytest.mark.parametrize(
    "columns",
    [{"task": "language", "regex": ["a{1,2}b*", "(ab)*"]}, {"task": [Sized(n=2), Sized(n=3)]}],
)
def test_patterns_and_objects_are_run_again_at_just_their_seeds(columns):
    swept = study(columns=columns)
    done = swept.plans()[:-1]
    made = document(swept, lambda s: 0.5 if s in [plan.settings for plan in done] else None)
    again = set()
    for each in (line for line in made.reproduction if isinstance(line, Selection)):
        where = [f"{name}={','.join(map(str, values))}" for name, values in each.where.items()]
        again |= {plan.key for plan in swept.plans(each.seeds, [each.table], where)}
    assert again == {plan.key for plan in done}


def test_a_setting_named_like_a_figure_is_exported_beside_it():
    sized = study(settings={"task": Sized()}, columns={"n": [10, 20]})
    numbers = part(sized, lambda _: 0.5, "table-t").numbers
    assert numbers[["setting_n", "n"]].values.tolist() == [[10, 3], [20, 3]]


def test_every_run_shows_its_settings_unrounded_and_exports_them_as_numbers():
    decays = study(top={"seeds": 1, "analyses": ["fsa"]}, columns={"weight_decay": [0.009, 0.01]})
    runs = part(decays, lambda _: 0.5, "runs")
    assert list(runs.frame["weight_decay"]) == ["0.009", "0.01"]
    assert list(runs.numbers["weight_decay"]) == [0.009, 0.01]


def test_a_list_among_a_grids_values_is_pooled():
    pooled = study_of({"grid": {"cell": [["lstm", "gru"], "srn"]}})
    assert findings(pooled, lambda s: float(is_gru(s)))[1] == (
        "The mean test accuracy lies between 0.00 (SRN) and 0.50 (LSTM pooled with GRU)."
    )


def test_a_table_without_cells_compares_nothing():
    empty = {"name": "e", "columns": CELLS, "rows": [], "compare": "cell"}
    both = study_of({"tables": [empty, {"name": "t"}]})
    assert findings(both, lambda _: 0.5)[0] == "t. The mean test accuracy is 0.50."


def test_a_figure_says_if_it_leaves_out_rows():
    tall = study(top={"seeds": 1}, grid={"hidden": list(range(1, 20))})
    charts = [p for p in document(tall, lambda _: 0.5).chapters[0].parts if isinstance(p, Chart)]
    assert charts[-1].caption.endswith("Only the first 18 of 19 rows are drawn.")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"claim": {"at_least": math.nan}}, "at_least should be a finite number"),
        ({"claim": {"at_least": 0.5}, "grid": {"hidden": []}}, "has no cells"),
        (
            {"top": {"seeds_per_split": 2, "settings": {"task": "language", "source": "parity"}}},
            "needs a task with a split_seed",
        ),
    ],
)
def test_what_cannot_be_answered_is_refused(given, message):
    with pytest.raises(probe.ProbeError, match=message):
        study(**given).plans()


@pytest.mark.parametrize(
    ("top", "lacking", "said"),
    [
        ({}, range(6), "So? Cannot tell: some of the pooled runs have no value."),
        ({}, [0, 1], "So? Cannot tell: from 30.00 to 35.00"),
        ({"seeds_per_split": 2}, [0, 2, 4], "So? Cannot tell: from 30.00 to 35.00"),
    ],
)
def test_a_pool_is_never_set_against_one_of_its_parts(top, lacking, said):
    def epochs(settings):
        is_small = settings["hidden"] == 2
        if is_gru(settings):
            return {"v": 10 if is_small else 15}
        return {"v": 50 if is_small else None if settings["seed"] in lacking else 55}

    claim = {"contrast": {"hidden": [2, 3]}, "expect": "lower"}
    table = {"settings": CELLS, "columns": {"hidden": [2, 3]}, "rows": [{"measure": "v"}]}
    assert findings(study(claim, {"seeds": 6} | top, **table), epochs)[0].startswith(said)


@pytest.mark.parametrize(
    ("rule", "value", "said"),
    [
        ({"at_least": 5 / 6}, 5 / 6, "Yes: 0.83 (all equal)"),
        ({"at_most": 1 / 6}, 1 / 6, "Yes: 0.17 (all equal)"),
        ({"at_least": 0.9}, 0.89999, "No: 0.89999 (all equal)"),
        ({"at_least": 1234570}, 1234569.0, "No: 1234569.00 (all equal)"),
    ],
)
def test_the_files_rounding_does_not_decide_a_bar(rule, value, said):
    assert findings(study(rule), lambda _: value)[0].startswith(f"So? {said}")


def test_an_infinite_value_leaves_its_entry_unanswered_and_the_others_as_they_were():
    def score(settings):
        seed = settings["seed"]
        return math.inf if seed == 0 and not is_gru(settings) else 0.555 + 0.002 * seed

    rows = [{"published": [0.6, 0.6]}]
    asked = study({"published": True}, {"seeds": 5}, columns=CELLS, rows=rows)
    assert findings(asked, score)[0].startswith(
        "So? Yes for GRU (0.56 against 0.6). Cannot tell for LSTM"
    )
    barred = study({"at_most": 0.9}, {"seeds": 5}, columns=CELLS)
    assert "Cannot tell for LSTM" in findings(barred, score)[0]


def test_all_runs_are_counted_beside_an_entry_and_nan_is_no_value():
    values = ["x", None, math.nan]
    counts = part(study(beside="w"), lambda s: {"w": values[s["seed"]]}, "beside-t").frame
    assert counts.iloc[0, 1:].to_dict() == {"x": 1, "All runs": 3}
