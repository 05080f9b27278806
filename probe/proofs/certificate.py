"""The certificate: a machine, and boxes of network states that are tied to the machine's states."""

import json
from dataclasses import asdict, dataclass
from typing import Self

from probe.automata.moore import Moore
from probe.errors import ProbeError
from probe.schema import structured

FORMAT = 1
CHECKING_BUDGET = 10.0
"""The work that checking one may take, unless more is allowed: about so many seconds of CPU."""


@dataclass(frozen=True)
class Region:
    state: int
    low: list[float]
    high: list[float]


@dataclass(frozen=True, kw_only=True)
class Certificate:
    certificate_format: int = FORMAT
    run: str
    epoch: int | None
    network_sha256: str
    transitions: list[dict[str, int]]
    outputs: list[str | None]
    depth: int
    """Within so many moves, every path from the start or from a region is in a region again."""
    regions: list[Region]

    @property
    def machine(self) -> Moore:
        return Moore(self.transitions, self.outputs)

    def text(self) -> str:
        return json.dumps(asdict(self)) + "\n"

    @classmethod
    def parse(cls, text: str, name: str) -> Self:
        """Only its form is checked here."""
        try:
            data = json.loads(text)
            if not isinstance(data, dict) or "certificate_format" not in data:
                raise ValueError("it has no certificate_format")
            if data["certificate_format"] != FORMAT:
                raise ValueError(f"this release reads only certificate_format {FORMAT}")
            certificate = structured(cls, data)
            if not len(certificate.machine):
                raise ValueError("its machine has no states")
        except (ValueError, RecursionError, ProbeError) as error:
            raise ProbeError(f"{name} cannot be read as a certificate: {error}.") from error
        return certificate
