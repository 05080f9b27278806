"""Calls to probe's functions, as a report writes them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

LEFT_OUT = "..."
LONGEST_SHOWN = 2000


def shown_call(function: str, arguments: Sequence[str], keywords: Mapping[str, Any]) -> str:
    named = (f"{key}={shown(value)}" for key, value in keywords.items() if value is not None)
    return f"probe.{function}({', '.join([*arguments, *named])})"


def shown(value: Any) -> str:
    """A table that was given from Python is not spelt out."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif isinstance(value, np.generic):
        value = value.item()
    text = repr(value)
    return LEFT_OUT if value is ... or "\n" in text or len(text) > LONGEST_SHOWN else text
