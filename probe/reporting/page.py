"""A document as one HTML file that needs nothing else."""

import base64
import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import jinja2
from markupsafe import Markup, escape

from probe.reporting.drawing import draw_machine
from probe.reporting.exports import as_images, cells, numeric_columns, plain
from probe.results.document import Document
from probe.results.parts import Chart, Drawing, Machines, Part, Picker
from probe.results.statistics import words


def render_page(
    document: Document,
    svgs: Mapping[int, bytes] | None = None,
    links: Mapping[int, Mapping[str, str]] | None = None,
) -> str:
    """Charts that are already drawn, and links to exported files, are keyed by the part's id."""

    def image(chart: Chart) -> str:
        if (svg := (svgs or {}).get(id(chart))) is None:
            (svg,) = as_images(chart, "svg")
        return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("probe.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["prose"] = _prose
    return environment.get_template("report.html").render(
        document=document,
        kind=lambda part: type(part).__name__,
        links=lambda part: (links or {}).get(id(part), {}),
        image=image,
        cells=lambda frame: [[words(plain(value)) for value in row] for row in cells(frame)],
        numeric=numeric_columns,
        machine_svg=_machine_svg,
        script_data=_script_data,
    )


def _prose(text: str) -> Markup:
    """Escaped, with probe's own commands set as code."""
    return Markup(re.sub(r"`(probe[ .][a-z (),]+)`", r"<code>\1</code>", str(escape(text))))


def _machine_svg(drawing: Drawing) -> Markup:
    """Graphviz has escaped the labels. Its ids become data attributes, as a page has many."""
    if not drawing.is_drawable:
        return Markup()
    svg = draw_machine(drawing, "svg").decode()
    svg = re.sub(r"<!--.*?-->|<title>.*?</title>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    return Markup(svg.replace('<g id="', '<g data-id="'))


def _script_data(part: Part) -> Any:
    if isinstance(part, Picker):
        return plain({side: [asdict(heat) for heat in maps] for side, maps in part.choices.items()})
    assert isinstance(part, Machines)
    machines = [
        {
            "title": drawing.title,
            "names": [" ".join(name.split()) for name in drawing.state_names],
            "transitions": [list(row.items()) for row in drawing.machine.transitions],
            "outputs": drawing.machine.outputs,
        }
        for drawing in part.drawings
    ]
    return plain({"machines": machines, "witness": part.witness})
