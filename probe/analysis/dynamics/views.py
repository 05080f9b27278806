"""The figures and tables of a `dynamics` report."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.dynamics.fates import Fate
from probe.analysis.dynamics.measure import Dynamics
from probe.analysis.dynamics.resets import Resets
from probe.analysis.dynamics.roaming import Roamed
from probe.analysis.dynamics.summary import erring_transitions, loops_in_turn
from probe.analysis.dynamics.trajectory import Plane, Trajectory
from probe.analysis.dynamics.wording import going_round, part_name
from probe.analysis.fsa.views import state_labels
from probe.analysis.fsa.wording import quoted
from probe.automata.moore import Moore
from probe.results import figures
from probe.results.parts import Chart, Part, Table

ROWS_SHOWN = 8
LONGEST_JOINED = 40
WRONG = figures.PALETTE[5]
FATES: dict[Fate, str] = {
    "leaks": "right at first, then wrong",
    "contracts": "stable: settles and contracts",
    "settles": "settles",
    "stays-right": "right so far",
    "wrong-at-once": "wrong in the first round",
    "machine-wrong": "the machine is wrong",
}


def parts(found: Dynamics) -> list[Part]:
    shown: list[Part] = []
    if found.path:
        shown += [_path_chart(found, found.path), _leaving_chart(found)]
    if found.resets and found.resets.tried:
        shown.append(_resets_table(found.resets))
    if found.distances:
        shown.append(_distance_chart(found))
    if found.circled:
        shown += _shortened(_loops_table(found))
    if found.roamed.departures:
        shown += _shortened(_transitions_table(found))
    return shown


def across(groups: Mapping[str, Sequence[Dynamics]]) -> list[Part]:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for (label, runs), colour in zip(groups.items(), cycle(figures.PALETTE)):
            for index, found in enumerate(runs):
                style = {"color": colour, "alpha": 0.6, "label": "_nolegend" if index else label}
                _random_inputs_still_on(axes, found.roamed, **style)
        longest = max(found.roamed.length for runs in groups.values() for found in runs)
        figures.log_axis(axes, "length of input, in moves", longest)
        figures.share_axis(axes, "share still on the machine")
        figures.legend(axes)

    caption = "A line for each run: the share of random inputs on which it has not yet left it."
    return [Chart("leaving", "How long each network keeps to its machine", caption, draw)]


def _path_chart(found: Dynamics, path: Trajectory) -> Chart:
    moves, wrong = np.arange(1, len(path.margins) + 1), path.margins < 0

    def draw(figure: Any) -> None:
        panels = figure.subplots(1, 2 if path.plane else 1, squeeze=False)[0]
        if path.plane:
            _draw_plane(panels[0], path.plane, wrong, found.machine)
        axes, answered = panels[-1], ~np.isnan(path.margins)
        axes.axhline(0, color=figures.CONTROL, linewidth=0.8)
        style = ".-" if len(moves) <= LONGEST_JOINED else "."
        axes.plot(moves[answered], path.margins[answered], style, color=figures.NETWORK, lw=0.6)
        axes.plot(moves[wrong], path.margins[wrong], "x", color=WRONG)
        axes.set_ylabel("lead of the machine's answer, in logits")
        figures.whole_numbers(axes, "moves read")

    assert found.cause.witness is not None
    caption = f"Along {quoted(found.cause.witness.moves)}."
    if leak := found.followed:
        caption = f"While {going_round(leak.loop)}."
    caption += " A cross marks each answer that is not the machine's."
    if path.plane:
        caption += (
            " Rings are the centres of the machine's states at the trained lengths. Each dot has "
            "the colour of the machine's answer there, and later ones are larger."
        )
    title = "The state's path as it leaves" if path.plane else "The answer as it leaves"
    return Chart("path", title, caption, draw, (7.4, 3.4))


def _draw_plane(axes: Any, plane: Plane, wrong: np.ndarray, machine: Moore) -> None:
    names, by_answer = _state_names(machine), figures.colours_of(machine.answers)
    colours = [by_answer.get(output or "", figures.CONTROL) for output in machine.outputs]
    sizes = np.linspace(5, 26, len(plane.points))
    axes.plot(*plane.points.T, color="#d8d8d8", linewidth=0.5, zorder=1)
    for state in np.unique(plane.places):
        colour, own = colours[state], plane.places == state
        trail = np.vstack([plane.centres[state], plane.points[own]])
        axes.plot(*trail.T, color=colour, linewidth=0.8, zorder=2)
        axes.scatter(*plane.points[own].T, s=sizes[own], color=colour, lw=0, zorder=3)
    axes.scatter(*plane.points[wrong].T, s=22, marker="x", color=figures.INK, lw=0.7, zorder=4)
    entered = {target for row in machine.transitions for target in row.values()}
    ringed = entered if len(entered) <= len(figures.PALETTE) else set(plane.places.tolist())
    for state in ringed:
        colour = colours[state]
        axes.scatter(*plane.centres[state], s=130, facecolor="none", edgecolor=colour, lw=1.5)
        axes.annotate(names[state], plane.centres[state], (7, 7), textcoords="offset points")
    axes.set(xlabel=plane.axis_labels[0], ylabel=plane.axis_labels[1])
    axes.margins(0.12)


def _leaving_chart(found: Dynamics) -> Chart:
    judged = [each for each in found.circled if each.fate != "machine-wrong"]
    on_loops = [len(each.departure.moves) for each in judged if each.departure]

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        axes.axvspan(0.9, found.trained * 1.08, color="#f0f0f0", zorder=0)
        if judged:
            style = {"color": figures.NETWORK, "label": "loops"}
            _still_on(axes, on_loops, len(judged), found.longest, **style)
        style = {"color": figures.INK, "linestyle": ":", "label": "random inputs"}
        _random_inputs_still_on(axes, found.roamed, **style)
        figures.log_axis(axes, "length of input, in moves", max(found.longest, found.roamed.length))
        figures.share_axis(axes, "share still on the machine")
        figures.legend(axes)

    caption = "The share that have not yet led the network off. The trained lengths are shaded."
    return Chart("leaving", "Loops against random inputs", caption, draw, (6.4, 2.6))


def _random_inputs_still_on(axes: Any, roamed: Roamed, **style: Any) -> None:
    _still_on(axes, roamed.lengths, len(roamed.walks), roamed.length, **style)


def _still_on(axes: Any, lengths: list[int], total: int, longest: int, **style: Any) -> None:
    steps = np.unique([1, *lengths, longest])
    shares = 1 - np.searchsorted(np.sort(lengths), steps, side="right") / total
    axes.step(steps, shares, where="post", **style)


def _distance_chart(found: Dynamics) -> Chart:
    period = len(found.cause.loop.loop.moves) if found.cause.loop else 1

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        styles = zip(found.distances, cycle(figures.PALETTE), cycle(["-", "--", "-."]))
        for (part, distances), colour, line in styles:
            moves = np.arange(1, len(distances) + 1)
            by_round = pd.Series(distances).rolling(period, min_periods=1).mean()
            axes.plot(moves, by_round, line, color=colour, label=part_name(part))
        axes.axhline(1, color=figures.CONTROL, linestyle=":")
        axes.set(ylabel="distance (1 is usual)", ylim=(0, None))
        figures.whole_numbers(axes, "moves read")
        figures.legend(axes)

    caption = (
        "On the inputs that lead the network off, from the centre of the state that it should be "
        "in. 1 is the usual distance at the trained lengths."
    )
    if period > 1:
        caption += " Each point is the mean over the last round."
    return Chart("distances", "Which part of the state wanders", caption, draw, (6.8, 2.6))


def _resets_table(resets: Resets) -> Table:
    rows: list[tuple[str, float | None, int]] = [("nothing", None, resets.errors)]
    for each in resets.tried:
        if not each.is_everything:
            rows.append((part_name(each.part), each.distance, each.errors))
        if resets.smallest and each is resets.smallest.reset:
            rows.append(("the same part, held at one value", None, resets.smallest.blind_errors))
            rows.append(("control: as many other units", None, resets.smallest.control_errors))
    rows.append(("everything, which shows nothing", None, resets.errors_with_everything))
    frame = pd.DataFrame(rows, columns=["Reset", "Distance as it leaves", "Errors"], dtype=object)
    caption = (
        f"Wrong answers along {resets.inputs} inputs that lead the network off, with that part put "
        "back at its centre after each move. Distance is a multiple of that at the trained lengths."
    )
    return Table("resets", "Does resetting one part cure it?", caption, frame)


def _loops_table(found: Dynamics) -> Table:
    rows = [
        {
            "After": " ".join(each.loop.opening) or None,
            "Loop": " ".join(each.loop.moves),
            "The network": FATES[each.fate],
            "Rounds": each.rounds,
            "Spectral radius": each.radius,
        }
        for each in loops_in_turn(found)
    ]
    caption = (
        "Rounds are those before the first wrong answer or, if none came, those followed. A round "
        "multiplies a small push to a settled state by about the spectral radius."
    )
    frame = pd.DataFrame(rows, dtype=object).dropna(axis=1, how="all")
    return Table("loops", "The machine's loops", caption, frame)


def _transitions_table(found: Dynamics) -> Table:
    names = _state_names(found.machine)
    rows = [
        {
            "From": names[each.state],
            "Move": each.move,
            "To": names[found.machine.transitions[each.state][each.move]],
            "Taken": each.tried,
            "Wrong": each.wrong,
            "Share wrong": each.wrong / each.tried,
        }
        for each in erring_transitions(found)
    ]
    caption = (
        f"Where a random input's first error shows: on {len(rows)} of the "
        f"{len(found.roamed.transitions)} transitions that were taken. It may have begun earlier."
    )
    return Table("transitions", "Transitions that err", caption, pd.DataFrame(rows))


def _shortened(table: Table) -> list[Part]:
    """A long table's first rows, with the whole of it folded away below."""
    if len(table.frame) <= ROWS_SHOWN:
        return [table]
    first = replace(table, name=f"first-{table.name}", frame=table.frame[:ROWS_SHOWN])
    title = f"All {len(table.frame)} {table.name}"
    return [first, replace(table, title=title, caption="", folded=True)]


def _state_names(machine: Moore) -> list[str]:
    """Where states share an answer, its number is set apart: “0 (s2)”, and not “0 s2”."""
    labels = (re.sub(r"\n(s\d+)$", r" (\1)", label) for label in state_labels(machine))
    return [" ".join(label.split()) for label in labels]
