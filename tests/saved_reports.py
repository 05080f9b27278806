"""Reports that are made once, for the tests of exports and those in a browser."""

import os
import random
import shutil
from functools import wraps
from pathlib import Path

import pandas as pd
import pictures
import pytest
from filelock import FileLock
from helpers import HOSTILE, hostile_run

import probe
from probe.analysis import ANALYSES
from probe.reporting.save import save_document
from probe.results.document import Chapter, Document
from probe.results.parts import Section, Table
from probe.results.statistics import Estimate

AWKWARD = [
    *HOSTILE,
    *("[x]", "*", "a_b^c~#", "κ × R²", "日本語", "😀", "é ð", "\\input{nothing}", "?`--''"),
    *("WWWWMMMM", "weight_decay=0.009", "1e-05", "merged-classes", "-0.25", "illit"),
]


def made_once(make):
    """Made for the first test that asks, which passes its `tmp_path_factory`."""
    made = []

    @wraps(make)
    def get(factory):
        if not made:
            made.append(make(factory))
        return made[0]

    return get


def saved_once(save):
    """Saved with real pictures, by whichever worker asks first. It gives the page's path."""

    @wraps(save)
    def get(factory):
        own = factory.getbasetemp()
        note = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / f"{save.__name__}.txt"
        with FileLock(note.with_suffix(".lock")), pictures.real():
            if not note.exists():
                note.write_text(str(save(factory)))
            return Path(note.read_text())

    return get


@saved_once
def hostile(factory):
    """Every analysis, of a network whose tokens are markup."""
    folder = factory.mktemp("hostile")
    return probe.report(hostile_run(folder)).save(folder / "report")


@saved_once
def study(factory):
    folder = factory.mktemp("study")
    for path in Path(__file__).parents[1].glob("reports/weight-decay/*.csv"):
        shutil.copy(path, folder)
    probe.sweep("weight-decay", out=folder, report_only=True)
    return folder / "report.html"


@made_once
def compared(factory):
    """Two conditions of three seeds each: the runs, and their result."""
    folder = factory.mktemp("compared")
    settings = {"hidden": 8, "epochs": 2, "curriculum": "none", "record": False}
    runs = [
        probe.train(seed=seed, weight_decay=decay, out=folder / f"{decay}-{seed}", **settings)
        for decay in (0, 0.5)
        for seed in (0, 1, 2)
    ]
    with pytest.MonkeyPatch.context() as patch:
        quick = {name: ANALYSES[name] for name in ("failure", "attention")}
        patch.setattr("probe.analysis.tools.naming.ANALYSES", quick)
        return runs, probe.report(runs, compare="weight-decay", details=1)


@saved_once
def awkward_tables(factory):
    """Tables of every shape, and text of every length."""
    rng = random.Random(0)

    def text(most_words):
        return " ".join(rng.choices(AWKWARD, k=rng.randint(1, most_words)))

    def drawn_table(rows, columns, most_words):
        kinds = [
            lambda: text(most_words),
            lambda: rng.uniform(-100, 100),
            lambda: Estimate(-0.25, -0.5, 0.125, 3),
        ]
        makers = rng.choices(kinds, k=columns)
        cells = [[make() for make in makers] for _ in range(rows)]
        return pd.DataFrame(cells, columns=[text(most_words) for _ in makers])

    frames = [
        *(drawn_table(*shape) for shape in [(3, 2, 1), (70, 9, 2), (5, 30, 3), (9, 4, 30)]),
        pd.DataFrame({"%": AWKWARD}),
        pd.DataFrame({"input": ["Ann" + " 's child" * 900, "Bill"], "answer": ["Ann", "Bill"]}),
        pd.DataFrame({"name": ["a", "b"], "W" * 150: ["01" * 400, "語" * 90]}),
        pd.DataFrame({"a very long heading " * 400: [1]}),
        pd.DataFrame(columns=["no", "rows"]),
        pd.DataFrame(),
    ]
    return of_parts([Table("table", "two\nlines", "", frame) for frame in frames], factory)


def of_parts(parts, factory):
    chapter = Chapter("parts", "Parts", [], [Section("", "", parts)], method="")
    document = Document("Parts", "some parts", [chapter], "probe analyze --weight-decay", {})
    return save_document(document, factory.mktemp("parts"))["report"]
