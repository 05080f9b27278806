"""Strings written without spaces, whose tokens are their characters."""

from collections.abc import Sequence

from probe.errors import log
from probe.formats.table import Entry, UserTable

MOST_CLASSES = 100


def warn_if_unspaced(table: UserTable) -> None:
    """A network can learn nothing about the inside of a word."""
    inputs = [entry.input for entry in table.entries]
    if all(len(words) == 1 for words in inputs) and any(len(word) > 1 for (word,) in inputs):
        example = max((word for (word,) in inputs[:20]), key=len)
        log.warning(
            f"Every input in {table.sheet.origin} is a single word, such as `{example:.40}`. To "
            "cut them into characters, give --tokens characters; --tokens words keeps them whole."
        )


def warn_if_spaces_are_lost(table: UserTable) -> None:
    for line, cells in table.sheet.rows:
        words = cells[table.roles.input].split()
        if len(words) > 1 and any(len(word) > 1 for word in words):
            log.warning(
                f"{table.sheet.origin.at(line)}: a space is not a token, even among characters. "
                "To keep the spaces, write them as `_`."
            )
            return


def targets_are_strings(entries: Sequence[Entry]) -> bool:
    """Whether targets of one word are written like the inputs, rather than names of classes."""
    targets = {entry.target for entry in entries}
    most_classes = min(MOST_CLASSES, max(2, len(entries) / 2))  # a class has two examples or more
    if len(targets) > most_classes:
        return True
    alphabet = {token for entry in entries for token in entry.input}
    return len(targets) > 2 and all(alphabet.issuperset(word) for (word,) in targets)


def with_targets_cut(entries: Sequence[Entry]) -> list[Entry]:
    return [entry._replace(target=tuple("".join(entry.target))) for entry in entries]
