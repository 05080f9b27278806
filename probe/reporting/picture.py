"""An SVG on the page, with the widths at which its labels can still be read."""

import base64
import math
import re
from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup

SMALLEST_PIXELS = 9
"""On a screen, a picture scrolls rather than have a label smaller than this."""
USUAL_POINTS, SMALLEST_POINTS = 9, 5
"""On paper, it is left out rather than be smaller still, and the reader is sent to its PDF."""
PRINTED_WIDTH, PRINTED_HEIGHT = 493, 660
"""In points: A4 within the margins of report.css, less a heading and a caption."""
SIZE = re.compile(r'<svg[^>]*? width="([\d.]+)pt"\s+height="([\d.]+)pt"')
FONT_SIZE = re.compile(r'<(?:text|tspan) [^>]*?(?:font-size="([\d.]+)"|font[^;>]*? ([\d.]+)px)')


@dataclass(frozen=True)
class Picture:
    svg: str
    pixels_per_point: float
    """Where the screen has room."""

    @property
    def as_url(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()

    @property
    def inline(self) -> Markup:
        """For Graphviz, which has escaped the labels. Its ids become data, as a page has many."""
        svg = self.svg[self.svg.index("<svg") :]
        svg = re.sub(r"<!--.*?-->|<title>.*?</title>", "", svg, flags=re.DOTALL)
        return Markup(svg.replace('<g id="', '<g data-id="'))

    @property
    def is_printable(self) -> bool:
        return self._smallest_font * PRINTED_WIDTH / self._size[0] >= SMALLEST_POINTS

    @property
    def style(self) -> str:
        """The widths that report.css chooses from."""
        width, height = self._size
        width_per_size = width / self._smallest_font
        on_one_page = min(width_per_size * USUAL_POINTS, width * PRINTED_HEIGHT / height, width)
        return (
            f"--full: {math.ceil(width * self.pixels_per_point)}px; "
            f"--least: {math.ceil(width_per_size * SMALLEST_PIXELS)}px; "
            f"--printed: {math.ceil(max(on_one_page, width_per_size * SMALLEST_POINTS))}pt"
        )

    @cached_property
    def _size(self) -> tuple[float, float]:
        found = SIZE.search(self.svg)
        assert found
        return float(found[1]), float(found[2])

    @cached_property
    def _smallest_font(self) -> float:
        sizes = (float("".join(found)) for found in FONT_SIZE.findall(self.svg))
        return min(sizes, default=USUAL_POINTS)
