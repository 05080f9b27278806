"""What an analysis found, as data. The terminal, JSON, HTML and exports are views of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from probe.results.parts import Part, Section


@dataclass(frozen=True, eq=False)
class Chapter:
    """One analysis of some runs, or one study."""

    analysis: str
    title: str
    findings: Sequence[str]
    sections: Sequence[Section]
    """The summary over runs comes first, if there are several."""
    method: str
    references: Sequence[str] = ()
    runs: Sequence[Mapping[str, Any]] = ()
    groups: Sequence[Mapping[str, Any]] = ()
    over_training: Sequence[Mapping[str, Any]] = ()
    """With `--epoch all`, each run's measures over its recorded epochs."""
    answers: Sequence[Mapping[str, Any]] = ()
    """For a study, the figures behind each of its findings."""

    @property
    def parts(self) -> Iterator[Part]:
        return (part for section in self.sections for part in section.parts)


@dataclass(frozen=True)
class Document:
    title: str
    subject: str
    """What was analysed, in a line."""
    chapters: Sequence[Chapter]
    command: str
    versions: Mapping[str, str]
    provenance: Sequence[str] = ()
    """How the networks were made, in sentences for a methods section."""
    references: Sequence[str] = ()
    reproduction: Sequence[str] = ()
    """The lines of a script that gives the same findings in an empty folder."""
    skipped: Mapping[str, str] = field(default_factory=dict)
    """Analyses that apply to none of the runs, with the reason."""
    warnings: Sequence[str] = ()
    """About the runs, for the top of a document of several analyses."""

    @property
    def script(self) -> str:
        """What the report offers to reproduce it."""
        return "\n".join(self.reproduction or [self.command])

    @property
    def is_one_analysis(self) -> bool:
        return len(self.chapters) == 1 and not self.skipped


def flattened(nested: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": each for inner, each in flattened(value).items()}
        else:
            flat[key] = value
    return flat
