"""A document as one HTML file that needs nothing else."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup, escape

from probe.reporting import table_layout
from probe.reporting.drawing import draw_machine, heading_of
from probe.reporting.exports import plain
from probe.reporting.images import as_images
from probe.reporting.picture import Picture
from probe.reporting.text_widths import in_dejavu_sans
from probe.results.document import Chapter, Document
from probe.results.parts import Chart, Drawing, HeatMap, Machines, Part, Picker
from probe.results.rounding import fixed, percent
from probe.tasks.grammar import spell

CHART_PIXELS_PER_POINT, MACHINE_PIXELS_PER_POINT = 112 / 72, 96 / 72


@dataclass(frozen=True)
class Exported:
    """What saving has made besides the page. Paths are from the report's folder."""

    links: dict[Part, dict[str, str]] = field(default_factory=dict)
    """Each part's files, by label."""
    certificates: dict[Chapter, list[str]] = field(default_factory=dict)
    svgs: dict[Chart, bytes] = field(default_factory=dict)
    """Kept so that no chart is drawn twice."""


def render_page(document: Document, exported: Exported | None = None) -> str:
    exported = exported or Exported()

    def chart_picture(chart: Chart) -> Picture:
        svg = exported.svgs.get(chart) or as_images(chart, "svg")[0]
        return Picture(svg.decode(), CHART_PIXELS_PER_POINT)

    return _template().render(document=document, exported=exported, chart_picture=chart_picture)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("probe.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": _prose, "percent": percent}
    environment.globals |= {
        "kind": lambda part: type(part).__name__,
        "columns_of": table_layout.columns_of,
        "printed_panels": _printed_panels,
        "heading_of": heading_of,
        "machine_picture": _machine_picture,
        "explorer_data": _explorer_data,
        "picker_data": _picker_data,
    }
    return environment.get_template("report.html")


def _prose(text: str) -> Markup:
    """Escaped, with probe's own commands set as code."""
    return Markup(re.sub(r"`(probe[ .][^`]+)`", r"<code>\1</code>", str(escape(text))))


def _printed_panels(columns: Sequence[table_layout.Column]) -> list[list[table_layout.Column]]:
    """None if the table can be printed as it is on the screen."""
    fits = table_layout.unwrapped_width(columns, in_dejavu_sans) <= table_layout.PAGE
    return [] if fits else table_layout.fitted_panels(columns, in_dejavu_sans)


def _machine_picture(drawing: Drawing) -> Picture | None:
    if not drawing.is_drawable:
        return None
    return Picture(draw_machine(drawing, "svg").decode(), MACHINE_PIXELS_PER_POINT)


def _explorer_data(part: Machines) -> Any:
    machines = [
        {
            "title": drawing.title.split(":")[0],
            "names": drawing.one_line_names,
            "transitions": [list(row.items()) for row in drawing.machine.transitions],
            "outputs": drawing.machine.outputs,
        }
        for drawing in part.drawings
    ]
    moves = (move for drawing in part.drawings for move in drawing.machine.moves)
    return plain(
        {
            "machines": machines,
            "words": list(dict.fromkeys(spell(moves))),
            "witness": [{"move": step["move"], "says": _says(step)} for step in part.witness],
        }
    )


def _says(step: Mapping[str, Any]) -> str:
    if step["network"] is None:
        return "no answer yet"
    return (
        f"the machine says {step['automaton']}; the network says {step['network']}, "
        f"{percent(step['confidence'])} sure"
    )


def _picker_data(part: Picker) -> Any:
    def as_shown(heat: HeatMap) -> dict[str, Any]:
        return asdict(heat) | {"values": [list(map(fixed, row)) for row in heat.values]}

    return plain({side: list(map(as_shown, maps)) for side, maps in part.choices.items()})
