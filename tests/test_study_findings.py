"""What a study's report says, given results whose answer is known."""

from pathlib import Path

from probe.sweeps.ledger import Ledger
from probe.sweeps.report import study_document
from probe.sweeps.study_file import read_study

CELLS = 'seeds = 4\n[[tables]]\nname = "t"\ncolumns = { cell = ["srn", "gru", "lstm"] }\n'
DECAYS = """
seeds = 4
[[tables]]
name = "t"
grid = { cell = ["srn", "gru"] }
columns = { weight_decay = [0.009, 0.0] }
compare = "weight_decay"
"""


def finished(text, score, measure="accuracy_test"):
    """A study, and its ledger with `score(settings)` for every run."""
    Path("study.toml").write_text(text)
    study, ledger = read_study("study.toml"), Ledger(Path())
    for plan in study.plans():
        row = {"key": plan.key, "status": "ok", measure: score(plan.settings)}
        ledger.add(row | plan.settings, [])
    return study, ledger


def document(study, ledger):
    return study_document(study, ledger, "probe sweep study.toml", script=lambda each: each)


def chapter(*arguments):
    return document(*finished(*arguments)).chapters[0]


def first_row(*arguments):
    return list(chapter(*arguments).sections[0].parts[0].frame.iloc[0, 1:])


def by_seed(*values):
    return lambda settings: values[settings["seed"]]


def test_published_figures_are_close_inside_or_different_and_count_once():
    table = CELLS + "rows = [{ published = [0.55, 0.7, 0.9] }]\n"
    twice = table + table.partition("\n")[2].replace('"t"', '"again"')
    scores = by_seed(0.4, 0.4, 0.6, 0.6)  # 0.5 ± 3.182 × 0.1155 / 2
    assert first_row(table.replace("0.7", "0.68"), scores) == [
        "0.50 [0.32, 0.68] n=4; paper 0.55 (agrees)",
        "0.50 [0.32, 0.68] n=4; paper 0.68 (agrees)",
        "0.50 [0.32, 0.68] n=4; paper 0.9 (differs)",
    ]
    assert chapter(twice, scores).findings == [
        "3 published figures can be checked: 1 agreeing with ours and 2 differing.",
        "12 of 12 runs are done.",
    ]


def test_to_lie_in_a_wide_interval_is_no_agreement():
    table = CELLS + "rows = [{ published = [0.52, 0.9, 0.1] }]\n"
    standings = [cell.partition("(")[2] for cell in first_row(table, by_seed(0, 0, 1, 1))]
    assert standings == ["not ruled out)"] * 3


def test_a_compared_setting_is_paired_by_seed_and_taken_a_row_at_a_time():
    def score(gain):
        def of(settings):
            is_helped = settings["cell"] == "gru" and settings["weight_decay"] == 0
            return 0.2 * settings["seed"] + is_helped * gain * (1 + 0.1 * settings["seed"])

        return of

    assert chapter(DECAYS, score(0.2)).findings[0] == (
        "Against weight decay 0.009, the test accuracy is higher for GRU, no weight decay: "
        "from 0.30 to "
        "0.53, a change of 0.23 [0.19, 0.27]. Of 2 comparisons, the seeds show a difference in 1."
    )
    assert "cannot tell whether there is a difference" in chapter(DECAYS, score(0)).findings[0]


def test_a_plain_table_opens_with_its_range():
    scores = {"srn": 0.5, "gru": 0.75, "lstm": 0.25}
    assert chapter(CELLS, lambda settings: scores[settings["cell"]]).findings[0] == (
        "The mean test accuracy lies between 0.25 (LSTM) and 0.75 (GRU)."
    )
    assert (
        chapter(CELLS, lambda _: 1.0).findings[0].endswith("is 1.00 in every setting that was run.")
    )


def test_seeds_that_agree_claim_no_certainty():
    assert first_row(CELLS, lambda _: 1.0)[0] == "1.00 (all equal) n=4"
    published = CELLS + "rows = [{ published = [0.4, 0.39, 1] }]"  # 0.025 ** (1 / 4) = 0.398
    assert ["differs" in cell for cell in first_row(published, lambda _: 1.0)] == [0, 1, 0]
    perfect = CELLS + 'rows = [{ measure = "accuracy_test=1" }]'
    assert first_row(perfect, lambda _: 1.0)[0] == f"1.00 [{0.025**0.25:.2f}, 1.00] n=4"


def test_a_count_of_epochs_is_not_cut_at_one():
    def epochs(settings):
        return 9 if settings["cell"] == "lstm" else settings["seed"] % 2

    text = CELLS + 'rows = [{ measure = "time_to_learn" }]'
    assert first_row(text, epochs, "time_to_learn")[0] == "0.50 [0.00, 1.42] n=4"


def test_a_mean_over_some_of_the_runs_says_so():
    text = CELLS + 'rows = [{ measure = "time_to_learn" }]'
    assert first_row(text, by_seed(None, 24, None, None), "time_to_learn")[0] == "24.00 n=1 of 4"
