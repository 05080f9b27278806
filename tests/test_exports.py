"""Tables and charts as they go into a paper."""

import csv
import io
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pandas as pd
import pytest
import saved_reports

from probe.reporting.exports import as_csv
from probe.reporting.images import as_images
from probe.reporting.latex import as_latex
from probe.reporting.table_layout import CONTINUED, columns_of, fitted_panels
from probe.reporting.text_widths import in_computer_modern
from probe.results import figures
from probe.results.parts import Chart, HeatMap, Table
from probe.results.statistics import Estimate

ARTICLE = r"""\documentclass[a4paper,12pt]{article}
\usepackage[margin=25mm]{geometry}\usepackage{booktabs,graphicx}
\begin{document}
%s
\end{document}"""


def csv_rows(frame):
    return list(csv.reader(io.StringIO(as_csv(frame).decode("utf-8-sig"))))


def latex_of(columns):
    return as_latex(Table("name", "", "", pd.DataFrame(columns)))


def texts_in(chart):
    (svg,) = as_images(chart, "svg")
    return [text for each in ElementTree.fromstring(svg).iter() if (text := each.text)]


def test_csv_keeps_numbers_and_disarms_formulas():
    frame = pd.DataFrame({"=a": ["-1", "-cmd", "01"], "b": [-0.123456, None, -0.0]})
    assert as_csv(frame).decode() == "'=a,b\n-1,-0.123456\n'-cmd,\n01,0.0\n"
    ours = [str(Estimate(-0.25, -0.5, -0.1, 3)), str(Estimate(-1, -1, -1, 3)), "-5%", "-1,200"]
    theirs = ["-1+A1", "-1 [0, 1]+A1", "-1 [A1, 2]", "-2 (all equal)&B2", "@x", "+a", "\t=1"]
    cells = [cell for (cell,) in csv_rows(pd.DataFrame({"a": ours + theirs}))[1:]]
    assert cells == ours + [f"'{text}" for text in theirs]


def test_estimates_are_exported_as_columns_of_numbers():
    gains = [Estimate(-0.123456, -0.5, 0.25, 3), Estimate.of([0.5]), "not run"]
    assert csv_rows(pd.DataFrame({"cell": ["gru", "srn", "lstm"], "gain": gains})) == [
        ["cell", "gain mean", "gain low", "gain high", "gain n", "gain"],
        ["gru", "-0.123456", "-0.5", "0.25", "3", ""],
        ["srn", "0.5", "", "", "1", ""],
        ["lstm", "", "", "", "", "not run"],
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_exported_table_fits_an_a4_article(tmp_path_factory):
    makers = saved_reports.hostile, saved_reports.study, saved_reports.awkward_tables
    folders = [make(tmp_path_factory).parent for make in makers]
    tables = [path for folder in folders for path in sorted(folder.glob("tables/*.tex"))]
    body = [rf"\input{{{path.as_posix()}}}\par" for path in tables]
    wide = (folders[-1] / "tables/table-2.tex").read_text()
    Path("wide.tex").write_text(latex_of({f"column {n}": [0.5] for n in range(40)}))
    body += [
        r"\begin{table}\centering\input{wide}\caption{In a float}\end{table}",
        r"\noindent\resizebox{\textwidth}{!}{\input{wide}}",
    ]
    Path("all.tex").write_text(ARTICLE % "\n".join(body))
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    latex = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert latex.returncode == 0, latex.stdout[-1500:]
    assert not re.findall("Overfull.*|Float too large.*", latex.stdout)
    assert len(tables) > 30 and wide.count(r"\toprule") > 2


def test_a_small_table_is_one_bare_tabular_with_minus_signs():
    text = latex_of({"left-c3": ["[a] --b", "1e-05"], "gain": [Estimate(-0.2, -0.4, 0, 3), -3]})
    assert text.splitlines()[1:] == [
        r"\noindent\begin{tabular}{ll}",
        r"\toprule",
        r"left-c3 & gain \\",
        r"\midrule",
        r"{}[a] -{}-b & $-$0.20 [$-$0.40, 0.00] \\",
        r"1e$-$05 & $-$3 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_european_and_greek_letters_are_set_and_only_others_become_code_points():
    source = latex_of({"word": ["ß", "Ł", "c\N{COMBINING CARON}", "λ", "Ω", "я"]})
    stand_ins = re.findall(r"\\else(.*?)\\fi", source)
    assert stand_ins == [r"\ss{}", r"\L{}", r"\v{c}", r"$\lambda$", r"$\Omega$", "(U+044F)"]


def test_a_long_table_loses_no_row_and_repeats_its_header():
    text = latex_of({"run": [f"run{n}" for n in range(200)]})
    assert re.findall(r"run(\d+)", text) == [str(n) for n in range(200)]
    assert text.count("run \\\\") == text.count(r"\begin{tabular}") == 4


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        ({"cell": ["gru", "gru", "srn"], "seed": [0, 1, 0]}, ["cell", "seed"]),
        ({"run": ["a", "b", "c"], "seed": [0, 1, 0]}, ["run"]),
        ({"path": [letter * 70 for letter in "abc"]}, ["Row"]),
    ],
)
def test_panels_repeat_what_tells_rows_apart_and_hold_every_other_column_once(names, keys):
    frame = pd.DataFrame(names | {f"measure{n}": [n, 0.5, 0.25] for n in range(20)})
    split = fitted_panels(columns_of(frame), in_computer_modern)
    headings = [[column.heading for column in panel] for panel in split]
    assert len(split) > 1 and all(each[: len(keys)] == keys for each in headings)
    others = [heading for each in headings for heading in each[len(keys) :]]
    assert others == [name for name in frame if name not in keys]


def test_only_a_word_longer_than_the_page_is_broken_and_it_is_marked():
    sentence, word = "weight_decay=0.009 -0.25 [-0.50, 0.00] " * 12 + "end", "01" * 150
    ((column,),) = fitted_panels(
        columns_of(pd.DataFrame({"a": [sentence, word]})), in_computer_modern
    )
    wrapped, broken = column.cells
    assert "\n" in wrapped and wrapped.replace("\n", " ") == sentence
    assert wrapped.count("-0.25 [-0.50, 0.00]") == 12
    assert "\n" in broken and broken.replace(f"{CONTINUED}\n", "") == word


def test_a_chart_is_drawn_once_for_each_format_and_its_labels_fit():
    drawings = []

    def draw(figure):
        label = figure.subplots().set_ylabel("a\nlabel\nof\nmany\nlines")
        figure.canvas.mpl_connect(
            "draw_event", lambda _: drawings.append(label.get_window_extent().x0)
        )

    svg, pdf = as_images(Chart("chart", "", "", draw, (2, 2)), "svg", "pdf")
    assert b"<svg" in svg and pdf.startswith(b"%PDF")
    assert len(drawings) == 2 and min(drawings) >= 0


@pytest.mark.filterwarnings("error")
def test_a_chart_grows_where_its_labels_leave_no_room():
    heat = HeatMap("", ["W" * 19] * 3, ["W" * 19], [[0, 1, 2]])
    chart = Chart("", "", "", lambda figure: figures.heat_map(figure.subplots(), heat), (3, 1))
    assert "W" * 19 in texts_in(chart)


@matplotlib.rc_context({"pdf.compression": 0})
def test_a_pdf_embeds_rare_letters_and_bold_ones_and_the_users_own_font():
    def draw(figure):
        figure.subplots().set_xlabel("aЖ")
        figure.suptitle("b", weight="bold")

    def fonts():
        (pdf,) = as_images(Chart("", "", "", draw), "pdf")
        assert b"/Type3" not in pdf  # which journals refuse
        assert b"<0416>" in pdf  # the rare letter has a glyph
        return set(re.findall(rb"/FontName /\w+\+([\w-]+)", pdf))

    assert fonts() == {b"DejaVuSans", b"DejaVuSans-Bold"}
    with matplotlib.rc_context({"font.family": "DejaVu Serif"}):
        assert fonts() == {b"DejaVuSerif", b"DejaVuSerif-Bold"}


def test_figures_round_as_tables_do_and_have_no_negative_zero():
    def draw(figure):
        left, middle, right = figure.subplots(1, 3)
        figures.bars(left, ["a", "b"], {"share": [-1e-9, 0.925]})
        figures.heat_map(middle, HeatMap("", ["a", "b"], ["c"], [[-1e-9, 0.997]]))
        figures.heat_map(right, HeatMap("", ["a", "b"], ["c"], [[-0.04, -0.7]]), numbers="{:.1f}")

    texts = texts_in(Chart("", "", "", draw))
    assert {"0.93", "0.997", "-0.7"} <= set(texts) and not {"-0.00", "-0.0"} & set(texts)


@pytest.mark.parametrize(("inches", "shown"), [(8, {"-0.003"}), (4, {"0.00"}), (1.5, set())])
def test_a_heat_maps_numbers_are_as_long_as_their_cells_allow(inches, shown):
    heat = HeatMap("", list("abcdefghij"), ["x"], [[-0.003] * 10])
    chart = Chart("", "", "", lambda f: figures.heat_map(f.subplots(), heat), (inches, 2))
    with figures.drawn(chart) as figure:
        assert {text.get_text() for text in figure.axes[0].texts} == shown


def test_a_heat_map_outlines_its_marked_row():
    heat = HeatMap("", ["a"], ["x", "y", "z"], [[0], [1], [0]], marked_row=1)
    with figures.drawn(Chart("", "", "", lambda f: figures.heat_map(f.subplots(), heat))) as figure:
        (outline,) = figure.axes[0].patches
    assert (outline.get_y(), outline.get_height()) == (0.5, 1)
