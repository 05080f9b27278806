"""The words, figures and tables of a `diagnostic` report."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from probe.analysis.diagnostic import scoring
from probe.analysis.diagnostic.measure import Decoded, Diagnostic
from probe.analysis.tools.linear import INVERSE_PENALTY, MOST_ITERATIONS
from probe.analysis.tools.variables import StateOptions
from probe.errors import listing
from probe.results import figures
from probe.results.parts import Chart, HeatMap, Part, Table
from probe.results.statistics import Estimate

DECODABLE = 0.9
CLEAR_GAIN = 0.05
HEADINGS = {
    "classes": "Classes",
    "tested": "Tested",
    "accuracy": "Accuracy",
    "untrained": "Untrained",
    "surface": "Last words or position",
    "majority": "Majority",
    "control": "Control task",
    "shuffled": "Shuffled",
    "description_length": "Bits a label",
    "untrained_description_length": "Untrained bits",
    "deeper": "Deeper inputs",
    "withheld": "Withheld inputs",
}
CAVEAT = "Decodable does not mean used: `probe analyze intervention` tests that."


def finding(found: Diagnostic) -> str:
    kinds: dict[str, list[str]] = {}
    for name, decoded in found.variables.items():
        scores = f"{decoded.scores['accuracy']:.2f}, untrained {decoded.scores['untrained']:.2f}"
        kinds.setdefault(_kind(decoded), []).append(f"{name} ({scores})")
    sentences = [f"{kind}: {listing(kinds[kind])}." for kind in KINDS if kind in kinds]
    sentences += [f"Not tested: {name}, as {cause}." for name, cause in found.skipped.items()]
    if found.named_sites:
        sentences.append(f"The states are the output of {listing(found.named_sites)}.")
    return " ".join([*sentences, CAVEAT])


KINDS = (
    "Decodable, and clearly better than from an untrained network",
    "Decodable, but about as well from an untrained network",
    "Partly decodable",
    "Not decodable beyond the baselines",
)


def _kind(decoded: Decoded) -> str:
    accuracy, untrained, majority = (
        decoded.scores[k] for k in ("accuracy", "untrained", "majority")
    )
    # Two standard errors, so that a few dozen prefixes cannot make a finding by luck.
    margin = max(CLEAR_GAIN, 2 * (majority * (1 - majority) / decoded.scores["tested"]) ** 0.5)
    if accuracy < min(majority + margin, (1 + majority) / 2):
        return KINDS[3]
    if accuracy < max(DECODABLE, (1 + majority) / 2):
        return KINDS[2]
    return KINDS[0] if accuracy >= untrained + CLEAR_GAIN else KINDS[1]


def headline(runs: Sequence[Diagnostic]) -> str:
    def mean(name: str, key: str) -> Estimate:
        return Estimate.of_scores(
            r.variables[name].scores[key] for r in runs if name in r.variables
        )

    names = dict.fromkeys(name for found in runs for name in found.variables)
    scores = (
        f"{n} {mean(n, 'accuracy')} (untrained {mean(n, 'untrained').mean:.2f})" for n in names
    )
    return f"Held-out accuracy over {len(runs)} networks: {'; '.join(scores)}. {CAVEAT}"


def parts(found: Diagnostic) -> list[Part]:
    variables, names = found.variables, list(found.variables)
    columns = min(4, len(names))
    rows = -(-len(names) // columns)
    has_twin = variables[names[0]].scores["untrained"] is not None
    own, baseline = ("trained", "untrained") if has_twin else ("states", "surface")
    baseline_label = HEADINGS[baseline].lower()

    def draw_scores(figure: Any) -> None:
        series = {own: "accuracy", baseline_label: baseline, "majority": "majority"}
        values = {
            label: [v.scores[key] for v in variables.values()] for label, key in series.items()
        }
        figures.bars(axes := figure.subplots(), names, values)
        axes.set_xlabel("held-out accuracy, from the top layer's hidden state")

    def draw_parts(figure: Any) -> None:
        frame = pd.DataFrame([decoded.by_part for decoded in variables.values()])
        figures.heat_map(
            figure.subplots(), HeatMap("", list(frame), names, frame.to_numpy().tolist())
        )

    def draw_positions(figure: Any) -> None:
        for index, (name, decoded) in enumerate(variables.items(), 1):
            axes, frame = figure.add_subplot(rows, columns, index), decoded.by_position
            figures.lines(axes, frame["position"], {own: frame["accuracy"]})
            figures.control_line(axes, frame["position"], frame[baseline], baseline_label)
            figures.whole_numbers(axes, "token")
            figures.share_axis(axes, "accuracy" if (index - 1) % columns == 0 else "")
            axes.set_title(name)
        figures.legend(axes)

    frame = pd.DataFrame(
        [{"Variable": name} | decoded.scores for name, decoded in variables.items()]
    )
    frame = frame.reindex(columns=["Variable", *HEADINGS]).dropna(axis=1, how="all")
    frame = frame.rename(columns=HEADINGS)
    baselines = (
        "The control task gives each word a random label, so it is high wherever the state holds "
        "the word. Fewer bits mean that a variable is easier to extract."
    )
    height = 0.6 + 0.55 * len(names)
    shown: list[Part] = [
        Chart("accuracy", "What a linear classifier can read", "", draw_scores, (6.4, height)),
        Table("variables", "With every baseline", baselines, frame),
        Chart(
            "parts",
            "By layer and part",
            "Held-out accuracy.",
            draw_parts,
            (6.4, 1.2 + 0.3 * len(names)),
        ),
        Chart(
            "positions",
            "By position",
            "Early positions have few prefixes.",
            draw_positions,
            (7.4, 2 * rows),
        ),
    ]
    return shown + [_training_chart(found)] * any(
        decoded.by_epoch for decoded in variables.values()
    )


def _training_chart(found: Diagnostic) -> Chart:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        frame = pd.DataFrame({name: decoded.by_epoch for name, decoded in found.variables.items()})
        figures.lines(axes, frame.index, dict(frame.items()))
        for complexity, epoch in found.curriculum.items():
            axes.axvline(epoch, color=figures.CONTROL, linestyle="--", linewidth=0.8)
            axes.text(
                epoch, 0.02, f" complexity {complexity}", color="#555555", fontsize=7.5, rotation=90
            )
        figures.whole_numbers(axes, "epoch")
        figures.share_axis(axes, "held-out accuracy")
        figures.legend(axes)

    caption = "Dashed lines mark where the curriculum admits a complexity."
    return Chart("training", "When each variable appears", caption, draw)


def method(options: StateOptions) -> str:
    return (
        f"Logistic regression (scikit-learn; C = {INVERSE_PENALTY:g}, at most {MOST_ITERATIONS} "
        f"iterations) was fitted to centred states from about {options.sample:,} tokens of "
        f"{options.source}, each distinct prefix counting once (seed "
        f"{options.seed}). Accuracy is by {scoring.FOLDS}-fold cross-validation, or on one such "
        f"fold from {scoring.ENOUGH_FOR_ONE_FOLD:,} rows, split by prefix; a decoder's rows were "
        "split by input. Baselines are the same network untrained, the majority class, shuffled "
        "labels and a control task keyed on the word. Description length is that of the online "
        "code. Withheld sets, and prefixes up to two complexities deeper than any in the data, "
        "were only tested on."
    )
