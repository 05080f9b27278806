"""A table of minimal pairs: an acceptable sentence and an unacceptable one in each row."""

from collections.abc import Mapping
from dataclasses import dataclass

from probe.errors import ProbeError, listing, log, unknown
from probe.formats.rows.base import INPUT_AND_TARGET, Sheet
from probe.formats.sheet import Source, read_sheet
from probe.formats.table import TOKENS

COLUMNS = (
    ("good", "bad"),
    ("sentence_good", "sentence_bad"),
    ("good_sentence", "bad_sentence"),
    ("grammatical", "ungrammatical"),
    ("acceptable", "unacceptable"),
)


@dataclass(frozen=True)
class Pair:
    good: str
    bad: str
    columns: Mapping[str, str]
    place: str


def read_pairs(source: Source, tokens: str | None = None) -> list[Pair]:
    if tokens not in (None, *TOKENS):
        raise unknown("tokens", tokens, TOKENS)
    sheet = read_sheet(source, [name for names in COLUMNS for name in names])
    good, bad = _columns(sheet)
    others = {at: name for at, name in enumerate(sheet.header or []) if at not in (good, bad)}

    def cut(text: str) -> str:
        return " ".join("".join(text.split())) if tokens == "characters" else text

    pairs = [
        Pair(
            cut(cells[good]),
            cut(cells[bad]),
            {name: cells[at] for at, name in others.items()},
            sheet.origin.at(line),
        )
        for line, cells in sheet.rows
    ]
    log.info(
        f"Took {sheet.origin} for {len(pairs):,} minimal pairs; in the first, “{pairs[0].good}” is "
        f"good and “{pairs[0].bad}” is bad."
    )
    return pairs


def _columns(sheet: Sheet) -> tuple[int, int]:
    """By name; or, of two without names, the good one first."""
    header = [name.casefold() for name in sheet.header or []]
    for good, bad in COLUMNS:
        if good in header and bad in header:
            return header.index(good), header.index(bad)
    is_nameless = not header or (header == list(INPUT_AND_TARGET) and sheet.origin.unit == "item")
    if is_nameless and len(sheet.rows[0].cells) == 2:
        return 0, 1
    names = listing(f"{good} and {bad}" for good, bad in COLUMNS[:2])
    raise ProbeError(
        f"Minimal pairs need two columns named as a pair ({names}), or just two without a header, "
        f"the good sentence first. {sheet.origin} has "
        f"{listing(sheet.header or []) or f'{len(sheet.rows[0].cells)} without a header'}."
    )
