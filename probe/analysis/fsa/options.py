"""What a user can ask of `fsa`."""

from dataclasses import dataclass

from probe.analysis.fsa.candidates import METHODS
from probe.analysis.tools.base import Options
from probe.settings import option


@dataclass(frozen=True)
class FsaOptions(Options):
    method: tuple[str, ...] = option(
        ("merge",),
        "How to extract. Repeat it, or say all, to compare; the first gives the verdict.",
        choices=(*METHODS, "all"),
    )
    max_states: int = option(
        64, "The largest machine that counts as small.", minimum=1, maximum=1000
    )
    max_length: int = option(200, "The longest witness sought, in moves.", minimum=1, maximum=600)
    walks: int = option(1000, "Random inputs of that length to try.", minimum=1, maximum=100_000)
    budget: float = option(120.0, "Seconds of CPU that a method may spend extracting.", minimum=0)
    threshold: float | None = option(
        None,
        "For a language model, the probability over which a token is allowed, if not at a gap.",
        minimum=1e-12,
        maximum=1,
    )
    proof_budget: float = option(
        4.0, "Work for a proof, in units of about a second of CPU; 0 tries none.", minimum=0
    )

    @property
    def methods(self) -> list[str]:
        return list(METHODS if "all" in self.method else dict.fromkeys(self.method or ["merge"]))
