"""The machine, figures and tables of a `memory` report."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.fsa.views import AGREEMENTS, state_labels
from probe.analysis.memory.locating import CONTROLS, Count, CountEdits, share_wanting
from probe.analysis.memory.measure import Depths, MemoryMeasures, Tried
from probe.analysis.memory.wording import OBJECTIONS
from probe.automata.moore import Moore
from probe.automata.store import StoreMachine
from probe.automata.store_writer import as_labelled, rules
from probe.results import figures
from probe.results.parts import Chart, Drawing, HeatMap, Machines, Part, Table
from probe.results.rounding import percent
from probe.results.wording import counted

WANTED = {-1: "one fewer", 0: "as many", 1: "one more", 2: "two more", None: "none of these"}
MOST_POINTS = 1500


def parts(found: MemoryMeasures) -> list[Part]:
    shown: list[Part] = []
    if found.machine is not None and found.chosen:
        shown.append(_drawing(found.machine, found.chosen.states))
    if found.depths:
        shown.append(_depth_chart(found.depths))
    if found.count:
        shown.append(_units_chart(found.count))
        if found.count.edits:
            shown.append(_edits_chart(found.count.edits, bool(found.count.units)))
    if found.tried:
        shown.append(_rivals_table(found.tried, found.inputs))
    if isinstance(found.machine, StoreMachine):
        shown.append(_rules_table(found.machine))
    if found.depths:
        headings = {"depth": "Depth", "inputs": "Inputs"} | AGREEMENTS
        frame = found.depths.agreement.rename(columns=headings).dropna(axis=1, how="all")
        shown.append(Table("depths", "Agreement by depth, in figures", "", frame, folded=True))
    return shown


def across(groups: Mapping[str, Sequence[MemoryMeasures]]) -> list[Part]:
    curves = {
        label: [found.depths.agreement for found in runs if found.depths]
        for label, runs in groups.items()
    }

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for (label, frames), colour in zip(curves.items(), cycle(figures.PALETTE)):
            for index, frame in enumerate(frames):
                name = "_nolegend" if index else label
                axes.plot(frame["depth"], frame["network_machine"], color=colour, label=name)
        figures.log_axis(axes, "depth", axes.get_xlim()[1])
        figures.share_axis(axes, "agreement with its machine")
        figures.legend(axes)

    title = "How deep each network follows its own machine"
    caption = "One line for each run that has a counter or stack. A constant answer gets a half."
    return [Chart("depths", title, caption, draw)] if any(curves.values()) else []


def _drawing(machine: Moore | StoreMachine, states: int) -> Machines:
    caption = ""
    if isinstance(machine, Moore):
        graph, names = machine, state_labels(machine)
    else:
        graph = as_labelled(machine)
        names = [f"s{state}\n{output}" for state, output in enumerate(graph.outputs)]
        caption = (
            "An arrow has a move, what the store must show before it and, after /, what it does to "
            f"the store. A state says {machine.otherwise} unless its box has another answer."
        )
        if states > len(graph):
            caption += f" Any other move leads to a dead state, which says {machine.otherwise}."
    title = f"Extracted from the network: {counted(states, 'state')}"
    if states > len(graph):
        title += " (the dead one is not drawn)"
    drawing = Drawing("machine", title, graph, names, [figures.NETWORK] * len(graph))
    if not drawing.is_drawable:
        caption += " It is too large to draw; machine.dot has it."
    return Machines("machines", "The machine", caption, [drawing], example="")


def _depth_chart(depths: Depths) -> Chart:
    frame = depths.agreement

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        axes.axvspan(0.9, max(1, depths.trained) * 1.04, color="#f0f0f0", zorder=0)
        styles = zip(figures.PALETTE, ("o-", "s--", "-."), (6, 3, 0), strict=False)
        for (column, label), (colour, line, size) in zip(AGREEMENTS.items(), styles, strict=True):
            if frame[column].notna().any():
                axes.plot(frame["depth"], frame[column], line, color=colour, ms=size, label=label)
        figures.control_line(axes, [1, depths.tested], [0.5, 0.5], "a constant answer")
        figures.log_axis(axes, "depth (shaded: in the run's data)", depths.tested)
        figures.share_axis(axes, "agreement")
        figures.legend(axes)

    caption = (
        "On inputs that the machine accepts at just that depth, and near misses of them, with each "
        "answer weighing the same. Where the machine is right, the first two lines coincide."
    )
    return Chart("depths", "Agreement by depth", caption, draw)


def _units_chart(count: Count) -> Chart:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        spacing = 1 + len(count.levels) // MOST_POINTS
        looks = zip(cycle(figures.PALETTE), cycle(figures.MARKERS))
        offsets = np.linspace(-0.3, 0.3, len(count.values) + 2)[1:-1]
        for (unit, values), offset in zip(count.values.items(), offsets, strict=True):
            colour, marker = next(looks)
            style = {"color": colour, "marker": marker, "s": 12, "alpha": 0.6, "lw": 0}
            axes.scatter(count.levels[::spacing] + offset, values[::spacing], label=unit, **style)
        figures.whole_numbers(axes, "the machine's count, or its stack's height")
        axes.set_ylabel("value of the unit")
        figures.legend(axes)

    title = "Units that keep the count" if count.units else "Units that change most with the count"
    caption = (
        "A point for each prefix of an accepted input. Of what the position, the move and the "
        f"machine's state leave unknown of the count, a linear reader of all the units explains "
        f"{percent(count.explained)} on held-out prefixes; in the untrained network, "
        f"{percent(count.untrained)}."
    )
    return Chart("units", title, caption, draw)


def _edits_chart(edits: CountEdits, has_units: bool) -> Chart:
    rows = {"add one": edits.added}
    if has_units:
        rows["add in named units"] = edits.in_units
    rows |= {"take one away": edits.subtracted, "control directions": edits.control}
    rows["the best of those"] = max(edits.controls, key=share_wanting)
    shares = [[share_wanting(shifts, wanted) for wanted in WANTED] for shifts in rows.values()]
    heat = HeatMap("", list(WANTED.values()), list(rows), shares)

    def draw(figure: Any) -> None:
        figures.heat_map(axes := figure.subplots(), heat)
        axes.set(xlabel="closing moves that it then wants", ylabel="edit to the state")

    caption = (
        f"Shares of {len(edits.added)} trials, in which the state is edited once, in mid-input, "
        "and four endings are tried. Unedited, the network wants as many as the machine in each. "
        f"There are {CONTROLS} control directions, as long as the count's and fitted to shuffled "
        "counts; the last row is the one that most often made it want one more."
    )
    return Chart("intervention", "Is the count used?", caption, draw, (6.4, 3.0))


def _rivals_table(tried: Sequence[Tried], inputs: int) -> Table:
    rows = [
        {
            "Machine": each.kind,
            "Push": " ".join(each.store.push) if each.store else "",
            "Pop": " ".join(each.store.pop) if each.store else "",
            "States": each.states,
            "Fidelity": each.fidelity,
            "Outcome": _outcome(each),
        }
        for each in tried
    ]
    caption = (
        f"Fidelity is agreement with the network on {inputs:,} distinct inputs of the trained "
        "lengths, with each answer weighing the same."
    )
    return Table("rivals", "The explanations that were tried", caption, pd.DataFrame(rows))


def _outcome(tried: Tried) -> str:
    if tried.objection:
        return OBJECTIONS[tried.objection]
    return "chosen" if tried.is_chosen else "fits, but another fits better for its size"


def _rules_table(machine: StoreMachine) -> Table:
    rows = [
        [f"s{rule.state}", rule.move, rule.condition, rule.effect, f"s{rule.target}"]
        for rule in rules(machine)
    ]
    frame = pd.DataFrame(rows, columns=["From state", "Move", "Only if", "Store", "To state"])
    return Table("transitions", "The extracted machine's transitions", "", frame, folded=True)
