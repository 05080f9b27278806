"""A small copy of matplotlib's font, with which a report is saved a third sooner.

Each PDF embeds the glyphs that it uses, and cutting them from all of DejaVu Sans takes longer
than drawing the chart. So the common ones are cut out once, and the whole font has the rest.
"""

import atexit
import shutil
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

DEFAULT_FAMILY, SMALL_FAMILY = "DejaVu Sans", "DejaVu Sans Latin"
COMMON_CHARACTERS = [*range(0x20, 0x100), *map(ord, "–—‘’“”…−→κ")]


def font_families() -> list[str]:
    """For matplotlib's `font.family`. A font that the user has chosen there is left alone."""
    from matplotlib import font_manager, rcParams

    chosen = font_manager.findfont(font_manager.FontProperties())
    # A notebook may outlive its temporary files.
    if Path(chosen).name == "DejaVuSans.ttf" and Path(_registered_copy(str(chosen))).exists():
        return [SMALL_FAMILY, *rcParams["font.family"]]
    return rcParams["font.family"]


@cache
def _registered_copy(original: str) -> str:
    """The path of the copy, which lasts until Python exits."""
    from fontTools import subset
    from matplotlib.font_manager import fontManager

    # OpenType's tables are the slowest to cut, and the older `kern` keeps the same spacing.
    options = subset.Options(glyph_names=True, notdef_outline=True, legacy_kern=True)
    options.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH", "FFTM"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=COMMON_CHARACTERS)
    folder = tempfile.mkdtemp(prefix="probe-font-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    copy = str(Path(folder, "DejaVuSans.ttf"))
    with subset.load_font(original, options) as font:
        subsetter.subset(font)
        font.save(copy)
    # Bold and oblique text keeps its own files.
    fontManager.ttflist += [
        replace(face, name=SMALL_FAMILY, fname=copy if face.fname == original else face.fname)
        for face in fontManager.ttflist
        if face.name == DEFAULT_FAMILY
    ]
    return copy
