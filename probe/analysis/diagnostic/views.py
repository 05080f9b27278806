"""The figures and tables of a `diagnostic` report."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from probe.analysis.diagnostic.decoding import Decoded
from probe.analysis.diagnostic.measure import Diagnostic
from probe.analysis.diagnostic.verdicts import Verdict
from probe.results import figures
from probe.results.parts import Chart, HeatMap, Part, Table

MOST_COLUMNS = 4
VERDICTS: dict[Verdict, str] = {
    "decodable": "can be read",
    "as-untrained": "read as well untrained",
    "as-surface": "read as well from words or position",
    "partly-decodable": "read in part",
    "not-decodable": "not read",
    "cannot-tell": "cannot tell",
}
HEADINGS = {
    "verdict": "Verdict",
    "classes": "Classes",
    "tested": "Tested",
    "accuracy": "Accuracy",
    "r_squared": "R²",
    "untrained": "Untrained",
    "majority": "Majority",
    "surface": "Last words or position",
    "control": "Control task",
    "shuffled": "Shuffled",
    "description_length": "Bits a label",
    "untrained_description_length": "Untrained bits",
    "deeper": "Deeper inputs",
    "withheld": "Withheld inputs",
}
FURTHER_HEADINGS = {
    "tested_inputs": "Inputs tested",
    "position": "Position alone",
    "word": "Word alone",
    "scale": "Scale",
    "penalty": "Penalty",
}


def parts(found: Diagnostic) -> list[Part]:
    variables = found.variables
    shown: list[Part] = [
        _scores_chart(variables, found.source),
        *_tables(variables, found.skipped),
        _parts_chart(variables),
        _positions_chart(variables),
    ]
    if any(decoded.by_epoch for decoded in variables.values()):
        shown.append(_training_chart(found))
    return shown


def across(groups: Mapping[str, Sequence[Diagnostic]]) -> list[Part]:
    counts: dict[tuple[str, str], Counter[Verdict]] = defaultdict(Counter)
    for label, runs in groups.items():
        for found in runs:
            for name, decoded in found.variables.items():
                counts[label, name][decoded.verdict] += 1
    given = [verdict for verdict in VERDICTS if any(own[verdict] for own in counts.values())]
    rows = [[*keys, *(own[verdict] for verdict in given)] for keys, own in counts.items()]
    headings = ["Condition", "Variable", *(VERDICTS[verdict].capitalize() for verdict in given)]
    frame = pd.DataFrame(rows, columns=headings)
    return [Table("verdicts", "Verdicts over seeds", "Counts of runs.", frame)]


def _measure(variables: Mapping[str, Decoded]) -> str:
    measures = {each.measure for each in variables.values()}
    return " or ".join(sorted(measures, reverse=True))


def _labels(variables: Mapping[str, Decoded]) -> list[str]:
    return [f"{name} (R²)" if each.is_number else name for name, each in variables.items()]


def _has_twin(variables: Mapping[str, Decoded]) -> bool:
    return any(each.scores["untrained"] is not None for each in variables.values())


def _scores_chart(variables: Mapping[str, Decoded], source: str) -> Chart:
    series = (
        {"trained": "own", "untrained": "untrained"} if _has_twin(variables) else {"states": "own"}
    )
    series |= {"last words or position": "surface", "chance": "majority"}

    def draw(figure: Any) -> None:
        values = {
            label: [max(each.scores[key], each.scores["majority"]) for each in variables.values()]
            for label, key in series.items()
        }
        figures.bars(axes := figure.subplots(), _labels(variables), values)
        axes.set_xlabel(f"held-out {_measure(variables)}, from {source}")

    caption = (
        "Chance is the commonest class’s share, or an R² of 0. A lower score is drawn and labelled "
        "as chance; the table has it as it was measured."
    )
    size = (6.4, 0.6 + 0.17 * len(series) * len(variables))
    return Chart("accuracy", "What a linear reader can read", caption, draw, size)


def _tables(variables: Mapping[str, Decoded], skipped: Mapping[str, str]) -> list[Table]:
    summaries = {name: decoded.summary() for name, decoded in variables.items()}
    frame = pd.DataFrame(
        [{"Variable": name} | each | each.get("regression", {}) for name, each in summaries.items()]
    )
    frame["verdict"] = frame["verdict"].map(VERDICTS)
    if frame["classes"].hasnans:  # or the counts would be shown as 2.00
        frame["classes"] = pd.Series([each["classes"] for each in summaries.values()], dtype=object)

    def under(headings: Mapping[str, str]) -> pd.DataFrame:
        chosen = frame.reindex(columns=["Variable", *headings])
        return chosen.dropna(axis=1, how="all").rename(columns=headings)

    caption = (
        "A score below the majority’s means no information, not less than none. The control task "
        "gives each word a random label, so it is high wherever the state holds the word. Fewer "
        "bits mean that a variable is easier to extract."
    )
    caption += "".join(f" “{name}” was not tested ({cause})." for name, cause in skipped.items())
    chosen = "Scale and penalty were chosen by validation. With neither, no reader beat a constant."
    return [
        Table("variables", "With every baseline", caption, under(HEADINGS)),
        Table(
            "readers", "Simpler rivals, and the reader's settings", chosen, under(FURTHER_HEADINGS)
        ),
    ]


def _parts_chart(variables: Mapping[str, Decoded]) -> Chart:
    def draw(figure: Any) -> None:
        frame = pd.DataFrame([decoded.by_part for decoded in variables.values()]).clip(lower=0)
        heat = HeatMap("", list(frame), _labels(variables), frame.to_numpy().tolist())
        figures.heat_map(axes := figure.subplots(), heat)
        axes.set(xlabel="part of the network that is read", ylabel="variable")

    caption = f"Held-out {_measure(variables)}."
    return Chart("parts", "By layer and part", caption, draw, (6.4, 1.5 + 0.3 * len(variables)))


def _positions_chart(variables: Mapping[str, Decoded]) -> Chart:
    columns = min(MOST_COLUMNS, len(variables))
    rows = math.ceil(len(variables) / columns)
    own, baseline = ("trained", "untrained") if _has_twin(variables) else ("states", "surface")

    def draw(figure: Any) -> None:
        panels = zip(_labels(variables), variables.values(), strict=True)
        for index, (label, decoded) in enumerate(panels):
            axes = figure.add_subplot(rows, columns, index + 1)
            frame = decoded.by_position.clip(lower=0)
            figures.lines(axes, frame["position"], {own: frame["own"]})
            figures.control_line(
                axes, frame["position"], frame[baseline], HEADINGS[baseline].lower()
            )
            figures.whole_numbers(axes, "tokens read")
            figures.share_axis(axes, _measure(variables) if index % columns == 0 else "")
            axes.set_title(label)
        figures.legend(axes)

    caption = "Early positions have few prefixes."
    return Chart("positions", "By position", caption, draw, (7.4, 2 * rows))


def _training_chart(found: Diagnostic) -> Chart:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        frame = pd.DataFrame({name: decoded.by_epoch for name, decoded in found.variables.items()})
        figures.lines(axes, frame.index, dict(frame.clip(lower=0).items()))
        for complexity, epoch in found.curriculum.items():
            axes.axvline(epoch, color=figures.CONTROL, linestyle="--", linewidth=0.8)
            axes.text(
                epoch, 0.02, f" complexity {complexity}", color="#555555", fontsize=8, rotation=90
            )
        figures.whole_numbers(axes, "epoch")
        figures.share_axis(axes, f"held-out {_measure(found.variables)}")
        figures.legend(axes)

    caption = "Dashed lines mark where the curriculum admits a complexity."
    return Chart("training", "When each variable appears", caption, draw)
