"""A table of minimal pairs: an acceptable sentence and an unacceptable one in each row."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

from probe.errors import ProbeError, listing, log
from probe.formats.columns import variable_names
from probe.formats.rows.base import Sheet
from probe.formats.rows.header import could_be_names
from probe.formats.rows.memory import memory_sheet
from probe.formats.sheet import Source, read_sheet
from probe.formats.tokens import cutter_for

OPPOSITES = (
    ("good", "bad"),
    ("grammatical", "ungrammatical"),
    ("acceptable", "unacceptable"),
    ("correct", "incorrect"),
)
OF_SENTENCES = [
    (form.format(good), form.format(bad))
    for (good, bad), word, gap in product(OPPOSITES, ("sentence", "sent"), "_ -.")
    for form in (f"{word}{gap}{{}}", f"{{}}{gap}{word}")
]
"""Such as `sentence_good`. Beside these, `good` and `bad` hold the words that differ."""
NAME_THEM = "Add a header that names the columns `good` and `bad`."


@dataclass(frozen=True)
class MinimalPair:
    good: str
    bad: str
    columns: Mapping[str, str]
    place: str


def read_pairs(source: Source, tokens: str | None = None) -> list[MinimalPair]:
    cut = cutter_for(tokens)
    if not isinstance(source, str | os.PathLike | Sheet):
        source = memory_sheet(source, pairs=True, parts=OPPOSITES[0])
    sheet = read_sheet(source, [name for names in (*OPPOSITES, *OF_SENTENCES) for name in names])
    good, bad = _columns(sheet)
    others = variable_names(sheet, [at for at in sheet.filled() if at not in (good, bad)])
    pairs = []
    for line, cells in sheet.rows:
        if not (cells[good] and cells[bad]):
            empty = "bad" if cells[good] else "good"
            raise sheet.origin.error(line, f"the {empty} sentence is empty.")
        pair = MinimalPair(
            good=" ".join(cut(cells[good])),
            bad=" ".join(cut(cells[bad])),
            columns={name: cells[at] for at, name in others.items()},
            place=sheet.origin.at(line),
        )
        pairs.append(pair)
    if not sheet.header:
        _check_nameless(sheet, pairs)
    _say_what_was_read(sheet, pairs)
    return pairs


def _columns(sheet: Sheet) -> tuple[int, int]:
    """By name; or, of two without names, the good one first."""
    header = [name.casefold() for name in sheet.header or []]
    for names in (OF_SENTENCES, OPPOSITES):
        places = [
            (good, bad)
            for good, bad in product(range(len(header)), repeat=2)
            if (header[good], header[bad]) in names
        ]
        if len(places) > 1:
            readings = ", or ".join(f"{good + 1} and {bad + 1}" for good, bad in places)
            raise ProbeError(
                f"In {sheet.origin}, the pairs could be columns {readings}. Name the right ones, "
                "and no others, `sentence_good` and `sentence_bad`."
            )
        if places:
            return places[0]
    if not header and sheet.width == 2:
        return 0, 1
    columns = listing(sheet.header) if sheet.header else f"{sheet.width} without a header"
    raise ProbeError(
        "Minimal pairs need two columns named as a pair (good and bad, sentence_good and "
        f"sentence_bad), or just two without a header, the good sentence first. {sheet.origin} has "
        f"{columns}."
    )


def _check_nameless(sheet: Sheet, pairs: list[MinimalPair]) -> None:
    """Two columns may as well be sentences and their labels, or stand under unknown names."""
    good_has_phrases = any(" " in pair.good for pair in pairs)
    bad_has_phrases = any(" " in pair.bad for pair in pairs)
    if good_has_phrases != bad_has_phrases:
        raise ProbeError(
            f"Column {2 if good_has_phrases else 1} of {sheet.origin} has one token in every row, "
            f"as labels would. Are these minimal pairs? {NAME_THEM}"
        )
    if could_be_names(sheet.rows):
        doubt = f"`{pairs[0].good}` and `{pairs[0].bad}` may be the names of columns"
        if any(" " in cell for row in sheet.rows for cell in row.cells):
            raise sheet.origin.error(sheet.rows[0].line, f"{doubt}. {NAME_THEM}")
        log.warning(f"{pairs[0].place}: {doubt}, but are read as a pair. {NAME_THEM}")


def _say_what_was_read(sheet: Sheet, pairs: list[MinimalPair]) -> None:
    size = "1 minimal pair" if len(pairs) == 1 else f"{len(pairs):,} minimal pairs"
    log.info(
        f"Took {sheet.origin} for {size}; in the first, “{pairs[0].good}” is good and "
        f"“{pairs[0].bad}” is bad."
    )
    if same := [pair.place for pair in pairs if pair.good == pair.bad]:
        log.warning(
            f"{same[0]}: the two sentences are the same, which counts as wrong ({len(same):,} "
            "in all)."
        )
