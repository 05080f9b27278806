"""Charts as SVG and PDF."""

import io
import warnings
from typing import Any

from probe.reporting.fonts import font_families
from probe.results.figures import drawn
from probe.results.parts import Chart

NO_ROOM = "constrained_layout not applied"
GROWTHS = [(1, 1.5), (1.3, 1), (1, 1.5), (1.5, 1), (2, 2)]
"""In width and height, each on top of the last. A page has more height to spare."""
UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}


def as_images(chart: Chart, *file_formats: str) -> list[bytes]:
    """The chart in each format, laid out once."""
    from matplotlib import rc_context

    with warnings.catch_warnings(), rc_context({"font.family": font_families()}):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has fonts of its own
        with drawn(chart) as figure:
            _lay_out(figure)
            # While a figure has an engine, even the one called "none", saving draws it twice.
            figure.set_layout_engine(None)
            return [_saved(figure, file_format) for file_format in file_formats]


def _lay_out(figure: Any) -> None:
    """Where the labels leave no room for the axes, the figure is made larger."""
    if not (engine := figure.get_layout_engine()):
        return
    for growth in GROWTHS:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", NO_ROOM)
            try:
                engine.execute(figure)
                return
            except UserWarning:
                figure.set_size_inches(figure.get_size_inches() * growth)
    engine.execute(figure)


def _saved(figure: Any, file_format: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, dpi=160, metadata=UNDATED[file_format])
    return buffer.getvalue()
