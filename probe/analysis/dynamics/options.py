"""What a user can ask of `dynamics`."""

from dataclasses import dataclass

from probe.analysis.tools.base import Options
from probe.settings import option

MOVES_WITH_A_STATE = 1000
MOVES_WITHOUT_A_STATE = 100
"""Such a model reads each input afresh, so the work grows with the square of the length."""


@dataclass(frozen=True)
class DynamicsOptions(Options):
    loops: int = option(
        100, "How many of the machine's loops to follow, shortest first.", minimum=1, maximum=1000
    )
    max_length: int | None = option(
        None,
        f"How far to follow a loop, in moves, if not {MOVES_WITH_A_STATE:,} (or "
        f"{MOVES_WITHOUT_A_STATE} for a model with no state to step).",
        minimum=10,
        maximum=10_000,
    )
    max_states: int = option(
        64, "The largest machine that counts as small, as in fsa.", minimum=1, maximum=1000
    )
    threshold: float | None = option(
        None,
        "For a language model, the probability over which a token is allowed, as in fsa.",
        minimum=1e-12,
        maximum=1,
    )
