"""Read text as people save it."""

import codecs
import re
import unicodedata
from pathlib import Path

from probe.errors import ProbeError, log
from probe.files import check_size

MAX_TEXT_BYTES = 200_000_000


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252, with plain line ends."""
    check_size(path, limit)
    raw = path.read_bytes()
    for encoding in _likely_encodings(raw):
        try:
            text = raw.decode(encoding)
        except UnicodeDecodeError:
            continue
        text = re.sub("\r+\n?", "\n", text).replace("\ufeff", "").removesuffix("\x1a")
        if not re.search("[\x00-\x08]", text):
            if encoding == "cp1252":
                log.info(f"{path} is not UTF-8, so it is read as Windows-1252.")
            return unicodedata.normalize("NFC", text)
    raise ProbeError(f"{path} is not a text file. Save it as text in UTF-8.")


def _likely_encodings(raw: bytes) -> list[str]:
    if raw.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return ["utf-32"]
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ["utf-16"]
    # Without a mark, UTF-16 shows itself by a zero in every other byte.
    even, odd = raw[0:2000:2], raw[1:2000:2]
    if odd.count(0) > len(odd) / 2:
        return ["utf-16-le"]
    if even.count(0) > len(even) / 2:
        return ["utf-16-be"]
    return ["utf-8", "cp1252"]
