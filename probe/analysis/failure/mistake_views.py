"""The figures and tables of a `failure` report on encoder-decoders."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from probe.analysis.failure.mistakes import Mistakes, Written, kinds_of, right_among
from probe.results import figures
from probe.results.parts import Chart, Part, Table
from probe.results.wording import counted

EXAMPLES_OF_EACH = 3
MOST_REPLACEMENTS = 10


def parts(found: Mistakes) -> list[Part]:
    kinds = kinds_of(found.written)

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        bars = axes.barh(range(len(kinds)), list(kinds.values()), color=figures.NETWORK)
        axes.bar_label(bars, padding=2)
        axes.set_yticks(range(len(kinds)), list(kinds))
        axes.invert_yaxis()
        figures.whole_numbers(axes, "wrong outputs")

    overlap = "Counts of outputs. One set may be part of another."
    by_set = Table("sets", "Mistakes in each set", overlap, _counts("Set", found.sets))
    if not kinds:
        return [by_set]
    caption = f"Among {counted(len(found.written), 'unseen input')}."
    tables = [by_set, _details(found), _replacements(found), _examples(found)]
    return [
        Chart("mistakes", "Kinds of mistake", caption, draw, (6.4, 0.8 + 0.3 * len(kinds))),
        *(table for table in tables if not table.frame.empty),
    ]


def across(groups: Mapping[str, Sequence[Mistakes]]) -> list[Part]:
    pooled = {
        label: [each for found in runs for each in found.written] for label, runs in groups.items()
    }
    caption = "Counts of outputs, added up over each condition's runs."
    return [Table("mistakes", "Mistakes side by side", caption, _counts("Condition", pooled))]


def _counts(heading: str, groups: Mapping[str, Sequence[Written]]) -> pd.DataFrame:
    kinds = kinds_of(each for written in groups.values() for each in written)
    rows = []
    for name, written in groups.items():
        own, right = kinds_of(written), right_among(written)
        rows.append([name, len(written), right, *(own.get(kind, 0) for kind in kinds)])
    return pd.DataFrame(rows, columns=[heading, "Inputs", "Right", *map(str.capitalize, kinds)])


def _details(found: Mistakes) -> Table:
    rows = [
        (kind, detail, count)
        for kind in kinds_of(found.written)
        for detail, count in found.details(kind).most_common()
    ]
    frame = pd.DataFrame(rows, columns=["Kind", "What it wrote", "Outputs"])
    return Table("details", "In more detail", "", frame)


def _replacements(found: Mistakes) -> Table:
    counts = Counter(pair for each in found.wrong for pair in sorted(each.replacements))
    rows = [(*pair, count) for pair, count in counts.most_common(MOST_REPLACEMENTS)]
    frame = pd.DataFrame(rows, columns=["It wrote", "In place of", "Outputs"])
    caption = "The commonest, among wrong outputs of the right length."
    return Table("replacements", "Which word for which?", caption, frame)


def _examples(found: Mistakes) -> Table:
    rows, wrong = [], found.wrong
    for kind in kinds_of(wrong):
        own = [each for each in wrong if each.mistake and each.mistake.kind == kind]
        rows += [
            (kind, each.example.text, " ".join(each.example.target), " ".join(each.output))
            for each in own[:EXAMPLES_OF_EACH]
        ]
    frame = pd.DataFrame(rows, columns=["Kind", "Input", "True answer", "Network"])
    return Table("examples", "Examples", "The first few of each kind.", frame)
