"""Where something was read from, so that a message can name the place."""

from dataclasses import dataclass

from probe.errors import ProbeError


@dataclass(frozen=True)
class Origin:
    name: str
    unit: str = "line"
    """What is counted in it, from 1: lines, rows or items."""

    def __str__(self) -> str:
        return self.name

    def at(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"

    def error(self, number: int, problem: str) -> ProbeError:
        return ProbeError(f"{self.at(number)}: {problem}")
