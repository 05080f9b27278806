"""A map as a figure for each side of the network, and as a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.intervention.patch_map.measure import WRITTEN, Patch, PatchMap, row_of
from probe.analysis.intervention.thresholds import CLEAR_EFFECT
from probe.files import slug
from probe.models.sites import Side
from probe.results import figures
from probe.results.parts import Chart, Part, Table
from probe.results.rounding import decimal

HEADINGS = {
    "site": "Site",
    "position": "Position",
    "pairs": "Pairs",
    "followed": "Answers exchanged",
    "into_base": "Base follows",
    "into_source": "Source follows",
    "damaged": "A third answer",
    "gap_closed": "Logit gap closed",
    "forced": "Forced",
}
FORCED_FILL = "#dddddd"
MOST_WRITTEN_COLUMNS = 9
"""In a wider map, cells have no room for numbers, nor columns for words."""


def parts(maps: Sequence[PatchMap]) -> list[Part]:
    shown: list[Part] = []
    for found in (each for each in maps if each.patches):
        name = f"map-{slug(found.pairs.difference)}"
        sides = dict.fromkeys(patch.place.side for patch in found.patches)
        shown += [_chart(f"{name}-{side}", found, side) for side in sides]
        frame = pd.DataFrame(map(row_of, found.patches)).rename(columns=HEADINGS)
        caption = (
            "Shares of the pairs, but for the gap: how far the difference between the two "
            "answers' logits moves towards the other input's."
        )
        title = f"Every patch, for {found.pairs.described}"
        shown.append(Table(name, title, caption, frame, folded=True))
    return shown


def _chart(name: str, found: PatchMap, side: Side) -> Chart:
    patches = [patch for patch in found.patches if patch.place.side == side]
    sites = list(dict.fromkeys(patch.place.site for patch in patches))
    positions = sorted({patch.position for patch in patches}, key=lambda at: (at < 0, at))
    has_room = len(positions) <= MOST_WRITTEN_COLUMNS

    def draw(figure: Any) -> None:
        axes, shares = figure.subplots(), np.full((len(sites), len(positions)), np.nan)
        for patch in patches:
            row, column = sites.index(patch.place.site), positions.index(patch.position)
            shares[row, column] = patch.transfer.followed
            _mark(axes, patch, row, column, has_room)
        edges = np.arange(len(positions) + 1) - 0.5, np.arange(len(sites) + 1) - 0.5
        mesh = axes.pcolormesh(*edges, shares, cmap="Blues", vmin=0, vmax=1, ec="white", zorder=0)
        figure.colorbar(mesh, label="share of pairs", ticks=[0, 0.5, 1], aspect=3 * len(sites))
        labels = [_column(found, side, at) if has_room else str(at) for at in positions]
        spacing = 1 + len(positions) // 20
        axes.set_xticks(range(len(positions))[::spacing], labels[::spacing])
        axes.set_yticks(range(len(sites)), [_row(site, side) for site in sites])
        axes.set_xlabel(
            "position, and the word read" if side == "encoder" else "step, and the word written"
        )
        axes.set_ylim(len(sites) - 0.5, -0.5)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)

    caption = (
        "The share of pairs whose two answers are exchanged when one site is patched at one "
        "position. Grey patches are forced: they exchange the logits before training too. An "
        "arrow marks a patch that works in one direction (→ into the source, ← into the base), "
        "and × one that mostly gives a third answer. The words are those of the first pair."
    )
    title = f"Patching the {side}, for {found.pairs.described}"
    return Chart(name, title, caption, draw, (6.8, 1.2 + 0.27 * len(sites)))


def _mark(axes: Any, patch: Patch, row: int, column: int, has_room: bool) -> None:
    transfer, sign = patch.transfer, ""
    if patch.carries_one_way:
        sign = "←" if transfer.into_base > transfer.into_source else "→"
    elif transfer.damaged >= CLEAR_EFFECT:
        sign = "×"
    if patch.forced:
        corners = column + np.array([-0.5, 0.5, 0.5, -0.5]), row + np.array([-0.5, -0.5, 0.5, 0.5])
        axes.fill(*corners, facecolor=FORCED_FILL, edgecolor="white")
    number = "forced" if patch.forced else decimal(transfer.followed)
    ink = "white" if transfer.followed > 0.6 and not patch.forced else figures.INK
    text = f"{number} {sign}".strip() if has_room else sign
    axes.text(column, row, text, ha="center", va="center", fontsize=8, color=ink)


def _row(site: str, side: Side) -> str:
    return "the word written" if site == WRITTEN else site.removeprefix(f"{side}/")


def _column(found: PatchMap, side: Side, position: int) -> str:
    """The position, over the base's word and, if it is another, the source's."""
    read = [(*tokens, *found.closing) for tokens in found.pairs.inputs[:2]]
    rows = read if side == "encoder" else found.pairs.outputs[:2]
    words = [each[position][:10] for each in rows if -len(each) <= position < len(each)]
    return "\n".join([str(position), *dict.fromkeys(words)])
