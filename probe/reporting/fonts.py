"""A small copy of matplotlib's font, with which a chart is saved in half the time.

Each PDF embeds the glyphs that it uses, and cutting them from all of DejaVu Sans takes as long as
everything else together. So the common ones are cut out once, and the whole font has the rest.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

DEFAULT_FAMILY, SMALL_FAMILY = "DejaVu Sans", "DejaVu Sans Latin"
COMMON_CHARACTERS = [*range(0x20, 0x100), *map(ord, "–—‘’“”…−→κ")]


def font_families() -> list[str]:
    """For matplotlib's `font.family`. A font that the user has chosen there is left alone."""
    from matplotlib import font_manager, rcParams

    chosen = font_manager.findfont(font_manager.FontProperties())
    if Path(chosen).name != "DejaVuSans.ttf":
        return rcParams["font.family"]
    _registered_copy(str(chosen))
    return [SMALL_FAMILY, *rcParams["font.family"]]


@cache
def _registered_copy(original: str) -> TemporaryDirectory[str]:
    """Its folder, which the cache keeps until Python exits."""
    from fontTools import subset
    from matplotlib.font_manager import fontManager

    # Kerning and ligatures are the slowest tables to cut; the older `kern` keeps the spacing.
    options = subset.Options(glyph_names=True, notdef_outline=True, legacy_kern=True)
    options.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH", "FFTM"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=COMMON_CHARACTERS)
    folder = TemporaryDirectory(prefix="probe-font-", ignore_cleanup_errors=True)
    copy = str(Path(folder.name, "DejaVuSans.ttf"))
    with subset.load_font(original, options) as font:
        subsetter.subset(font)
        font.save(copy)
    # Bold and oblique text keeps its own files.
    fontManager.ttflist += [
        replace(face, name=SMALL_FAMILY, fname=copy if face.fname == original else face.fname)
        for face in fontManager.ttflist
        if face.name == DEFAULT_FAMILY
    ]
    return folder
