"""Errors that a user can put right, and the log that carries warnings to them."""

import difflib
import logging
from collections.abc import Iterable

log = logging.getLogger("probe")


class ProbeError(Exception):
    """A mistake in what was asked for. The message names the cause and the remedy."""


class NotApplicable(ProbeError):
    """An analysis has nothing valid to say about this run."""


class PastContext(ProbeError):
    """An input is longer than the model can take."""

    def __init__(self, length: int, context: int) -> None:
        super().__init__(length, context)

    def __str__(self) -> str:
        return "An input has {:,} words, and this model's context holds {:,}.".format(*self.args)


def listing(names: Iterable[object], most: int = 30) -> str:
    shown = [str(name) for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def unknown(kind: str, given: object, known: Iterable[str], where: str = "") -> ProbeError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    names = list(known)
    nearest = difflib.get_close_matches(str(given), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    choices = f" Choose from: {listing(names)}." if names else ""
    return ProbeError(f"Unknown {kind} {given!r}{where}.{hint}{choices}")
