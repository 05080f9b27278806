"""Read text as people save it."""

import re
import unicodedata
from collections.abc import Callable, Collection
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from probe.errors import ProbeError, log
from probe.files import check_size

MAX_TEXT_BYTES = 200_000_000
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
ANY_MESS = 10
"""Formal languages look like noise, so no text is turned down for looking odd."""
BYTE_ORDER_MARK, END_OF_FILE = "\ufeff", "\x1a"


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252, with plain line ends."""
    check_size(path, limit)
    readings = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=ANY_MESS)
    decoded = max(filter(_is_text, readings), key=_plausibility, default=None)
    if decoded is None:
        raise ProbeError(f"{path} is not a text file. Save it as text in UTF-8.")
    if decoded.encoding == "cp1252":
        log.info(f"{path} is read as Windows-1252.")
    text = re.sub("\r+\n?", "\n", str(decoded))
    text = text.replace(BYTE_ORDER_MARK, "").removesuffix(END_OF_FILE)
    return unicodedata.normalize("NFC", text)


def _is_text(reading: CharsetMatch) -> bool:
    """Nearly any bytes decode as UTF-16, but then give hardly a space or a Latin letter."""
    text = str(reading)
    unmarked = reading.encoding.startswith("utf_16") and not reading.bom
    is_noise = unmarked and len(text.encode("ascii", "ignore")) < len(text) / 10
    return not is_noise and not re.search("[\x00-\x08]", text)


def _plausibility(reading: CharsetMatch) -> tuple[bool, int]:
    """The library ranks by likeness to prose, and so may prefer `Ã±` to `ñ`."""
    return reading.encoding == "utf_8", sum(map(str(reading).count, " \t\n"))


def numbered_lines(text: str) -> dict[int, str]:
    """The lines that are not blank, by their number from 1."""
    return {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}


def most(lines: Collection[str], test: Callable[[str], object]) -> bool:
    """Whether half or more pass, so that one bad line is named and does not hide the format."""
    return bool(lines) and sum(bool(test(line)) for line in lines) >= len(lines) / 2
