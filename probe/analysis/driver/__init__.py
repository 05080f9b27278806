"""Puts analyses to runs, and gathers what they find into documents."""

from typing import Literal

DETAILED_RUNS = 6
"""How many runs a report shows in full, unless it is told otherwise."""

Epoch = int | Literal["all"] | None
