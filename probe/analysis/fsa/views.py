"""The machines, figures and tables of an `fsa` report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.fsa.candidates import FITS
from probe.analysis.fsa.measure import Fsa
from probe.analysis.fsa.next_token import views as next_token
from probe.automata.moore import Moore
from probe.results import figures
from probe.results.parts import Chart, Drawing, Machines, Part, Table
from probe.results.statistics import words
from probe.results.wording import counted

MOST_STATES_IN_REPORT = 300
MOST_MOVES_IN_A_LABEL = 3
AGREEMENTS = {
    "network_machine": "network and machine",
    "network_task": "network and task",
    "machine_task": "machine and task",
}
# Each can still be seen where they coincide.
LINE_STYLES: dict[str, dict[str, Any]] = {
    "network_machine": {"linestyle": "-", "linewidth": 2.0, "marker": "o", "markersize": 6},
    "network_task": {"linestyle": "--", "linewidth": 1.2, "marker": "s", "markersize": 3},
    "machine_task": {"linestyle": "-.", "linewidth": 1.2},
}


def parts(found: Fsa) -> list[Part]:
    shown: list[Part] = []
    if found.machine:
        shown.append(machines := _machines(found, found.machine))
    if found.allowing:
        if found.machine:
            shown.append(next_token.table(found.machine))
        shown.append(next_token.chart(found.allowing.threshold, found.allowing.expected))
    shown.append(_agreement_chart(found))
    if found.machine and found.clouds:
        shown.append(_cloud_chart(found, found.machine))
    if any(outcome.candidates for outcome in found.outcomes):
        shown.append(_candidates_chart(found))
    if len(found.outcomes) > 1:
        shown.append(_methods_table(found))
    if found.machine:
        shown.append(_transitions_table(machines.drawings[0]))
    headings = (
        {"length": "Length", "inputs": "Inputs"} | AGREEMENTS | {"constant": "constant answer"}
    )
    frame = found.agreement[list(headings)].rename(columns=headings).dropna(axis=1, how="all")
    return [*shown, Table("agreement", "Agreement by length, in figures", "", frame, folded=True)]


def across(groups: Mapping[str, Sequence[Fsa]]) -> list[Part]:
    curves = {
        label: [found.agreement for found in runs if found.machine]
        for label, runs in groups.items()
    }

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for (label, frames), colour in zip(curves.items(), cycle(figures.PALETTE)):
            for index, frame in enumerate(frames):
                style = {"color": colour, "alpha": 0.6, "label": "_nolegend" if index else label}
                axes.plot(frame["length"], frame["network_machine"], **style)
        longest = max(frame["length"].max() for frames in curves.values() for frame in frames)
        figures.log_axis(axes, "length of input, in moves", longest)
        figures.share_axis(axes, "agreement")
        figures.legend(axes)

    title = "How far each network follows its own machine"
    caption = "One line for each run that has a machine, which need not be the task's."
    return [Chart("agreement", title, caption, draw)] if any(curves.values()) else []


def state_labels(machine: Moore) -> list[str]:
    """A state's answer or, if it has none, the shortest input that leads to it."""
    shared, shortest = Counter(machine.outputs), machine.shortest_inputs()

    def label(state: int, output: str | None) -> str:
        if output is not None:
            return output if shared[output] == 1 else f"{output}\ns{state}"
        if state == 0:
            return "start"
        if len(shortest[state]) > MOST_MOVES_IN_A_LABEL:
            return f"s{state}"
        return "\n".join(shortest[state]) + " …"

    return [label(*pair) for pair in enumerate(machine.outputs)]


def _machines(found: Fsa, machine: Moore) -> Machines:
    both = {"machine": ("Extracted from the network", machine)}
    if found.truth and len(found.truth) <= MOST_STATES_IN_REPORT:
        both["true-machine"] = ("The task's own", found.truth)
    colours = figures.colours_of(answer for _, each in both.values() for answer in each.answers)
    drawings = [
        Drawing(
            name,
            f"{title}: {counted(len(each), 'state')}",
            each,
            state_labels(each),
            [colours.get(output or "", figures.CONTROL) for output in each.outputs],
        )
        for name, (title, each) in both.items()
    ]
    caption = "The task has no known machine of a size to compare with."
    if found.truth:
        differing = machine.difference(found.truth)
        caption = "The two give the same answer to every input."
        if differing:
            caption = f"The shortest input on which the two differ is “{' '.join(differing)}”."
    if not drawings[0].is_drawable:
        caption += " The extracted one's transitions are in the table below."
    return Machines(
        "machines", "The machine", caption, drawings, found.example, found.witness_steps
    )


def _agreement_chart(found: Fsa) -> Chart:
    frame = found.agreement

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        axes.axvspan(0.9, found.trained * 1.08, color="#f0f0f0", zorder=0)
        for (column, label), colour in zip(AGREEMENTS.items(), figures.PALETTE, strict=False):
            if frame[column].notna().any():
                style = {"color": colour, "label": label, **LINE_STYLES[column]}
                axes.plot(frame["length"], frame[column], **style)
        figures.control_line(axes, frame["length"], frame["constant"], "network and a constant")
        figures.log_axis(axes, "length of input, in moves (shaded: trained)", frame["length"].max())
        figures.share_axis(axes, "agreement")
        figures.legend(axes)

    beyond = "random ones"
    if found.allowing and found.machine:
        beyond = "walks within the machine that end in any word"
    caption = (
        f"On fresh inputs: up to length {found.bounds['fresh_length']} the task's own, if it can "
        f"make them, and otherwise {beyond}. Where the machine is the task's, the first two lines "
        "coincide."
    )
    return Chart("agreement", "Agreement by length", caption, draw)


def _cloud_chart(found: Fsa, machine: Moore) -> Chart:
    labels = [" ".join(label.split()) for label in state_labels(machine)]
    unique_answers = len(machine.answers) == sum(output is not None for output in machine.outputs)
    ordered = [*machine.answers, *labels] if unique_answers else labels
    colours = dict(zip(dict.fromkeys(ordered), cycle(figures.PALETTE), strict=False))

    def draw(figure: Any) -> None:
        panels = figure.subplots(1, 2)
        for axes, (which, cloud) in zip(panels, found.clouds.items(), strict=True):
            figures.scatter(axes, cloud.points, np.array(labels)[cloud.states], colours)
            axes.set(xlabel=cloud.axis_labels[0], ylabel=cloud.axis_labels[1])
            axes.set_title(f"{which}: separation {words(cloud.nearest_mean)}")
        figures.legend(panels[0], "machine state")

    caption = (
        "Each point is the recorded state of every layer after one prefix. Separation is the "
        "share of points that lie nearest, in the full space, to the mean of their own machine "
        "state. "
        f"Silhouettes: {' and '.join(words(cloud.silhouette) for cloud in found.clouds.values())}."
    )
    return Chart(
        "states", "Do the recorded states group as the machine does?", caption, draw, (7.4, 3.2)
    )


def _candidates_chart(found: Fsa) -> Chart:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for outcome, colour, marker in zip(
            found.outcomes, figures.PALETTE, figures.MARKERS, strict=False
        ):
            points = sorted((len(each.machine), each.fidelity) for each in outcome.candidates)
            if points:
                axes.plot(
                    *zip(*points, strict=True), color=colour, marker=marker, label=outcome.method
                )
        if chosen := found.outcome.chosen:
            ring = {"markersize": 12, "fillstyle": "none", "color": figures.INK, "label": "chosen"}
            axes.plot(len(chosen.machine), chosen.fidelity, "o", clip_on=False, **ring)
        axes.axhline(FITS, color=figures.CONTROL, linestyle="--", label=f"fits ({FITS})")
        limits = [1, found.bounds["max_states"]]
        figures.control_line(axes, limits, [found.constant_fidelity] * 2, "a constant answer")
        figures.log_axis(axes, "states", found.bounds["max_states"])
        axes.set_xlim(0.9, found.bounds["max_states"] * 1.1)
        figures.share_axis(axes, "fidelity to the network")
        figures.legend(axes)

    caption = "Every distinct machine that was extracted within the size limit."
    if chosen := found.outcome.chosen:
        caption += f" The chosen one is ringed ({chosen.source})."
    return Chart("fidelity", "Size against fidelity", caption, draw, (6.4, 2.5))


def _methods_table(found: Fsa) -> Table:
    rows = [
        {
            "Method": each.method,
            "Verdict": each.verdict,
            "States": each.chosen and len(each.chosen.machine),
            "Fidelity": each.chosen and each.chosen.fidelity,
            "Matches task": found.matches(each),
            "Extraction (s)": each.extraction_seconds,
            "Search (s)": each.search_seconds,
        }
        for each in found.outcomes
    ]
    caption = "The methods share their inputs and search, and the first pays for drawing them."
    return Table("methods", "The methods side by side", caption, pd.DataFrame(rows, dtype=object))


def _transitions_table(drawing: Drawing) -> Table:
    machine, labels = drawing.machine, drawing.one_line_names
    rows = [
        [label, *(labels[row[move]] if move in row else "" for move in machine.moves)]
        for label, row in zip(labels, machine.transitions, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["From state", *machine.moves])
    return Table(
        "transitions", "The extracted machine's transitions", "", frame, drawing.is_drawable
    )
