"""Tables in the terminal fit its width, and lose nothing."""

import re

import handbuilt
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from probe.reporting.terminal import print_sentences, print_table
from probe.reporting.text_tables import table_lines

ESTIMATE = "-0.97 [-0.99, -0.93]"
WORDS = st.sampled_from(["a", "weight_decay=0.009", "left-c3", "日本語", "0.997", ESTIMATE])
CELLS = st.lists(WORDS, max_size=5).map(" ".join)


@settings(max_examples=30)
@given(st.integers(1, 8), st.integers(1, 14), st.data())
def test_any_table_fits_with_every_word_and_number_whole(rows, columns, data):
    grid = [
        [f"{data.draw(CELLS)} <{row}:{column}>" for column in range(columns)]
        for row in range(rows + 1)
    ]
    lines = table_lines(grid, 100)
    assert max(map(cell_len, lines)) <= 100
    text, given_text = "\n".join(lines), " ".join(cell for row in grid for cell in row)
    assert {word for word in text.split() if "─" not in word} == set(given_text.split())
    assert text.count(ESTIMATE) >= given_text.count(ESTIMATE)


def test_each_part_of_a_wide_table_names_its_rows():
    grid = [["Run", "Epoch", "first", "second"], *(["r", n, "x" * 20, "y" * 20] for n in "123")]
    parts = "\n".join(table_lines(grid, 40)).split("\n\n")
    assert [part.splitlines()[-1].split() for part in parts] == [
        ["r", "3", "x" * 20],
        ["r", "3", "y" * 20],
    ]


def test_a_users_control_characters_are_shown_and_not_obeyed(capsys):
    print_sentences("On “\x1b[2J” it is wrong.")
    print_table(["\x1b[2J"], [["\x9b2J"]])
    printed = capsys.readouterr().out
    assert printed.count(r"\x1b[2J") == 2 and printed.replace("\n", "").isprintable()


def test_a_wide_table_of_one_row_is_turned_on_its_side():
    lines = table_lines([["Condition", "Score", "Fit"], ["lstm", ESTIMATE, ESTIMATE]], 40)
    assert lines[2:] == [f"Score      {ESTIMATE}", f"Fit        {ESTIMATE}"]


def test_every_commands_tables_fit_100_columns(cli, tmp_path):
    for seed in range(2):
        folder = tmp_path / "checkpoints" / f"{'a-long-name-' * 5}{seed}"
        handbuilt.exact(folder, leak=0.2 * seed, seed=seed, states=False)
    for command in (
        "runs",
        "evaluate checkpoints --complexity 1..12 --count 5",
        "analyze fsa checkpoints --max-length 8 --walks 5 --details 0",
        "sweep weight-decay --dry-run --seeds 1",
    ):
        printed = cli(*command.split()).out
        tables = [block for block in printed.split("\n\n") if "──" in block]
        assert tables and max(len(line) for each in tables for line in each.splitlines()) <= 100
        assert not re.search(r"×\d|\d at 1\b", printed)
