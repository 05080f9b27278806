"""Verdicts over seeds, in words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeVar

from probe.results.statistics import counted

Kind = TypeVar("Kind")


def tallied(verdicts: Iterable[tuple[str, Kind]], wording: Mapping[Kind, str]) -> str:
    """A sentence for each thing that has verdicts, such as "the state", from one for each run."""
    by_subject: dict[str, Counter[Kind]] = defaultdict(Counter)
    for subject, verdict in verdicts:
        by_subject[subject][verdict] += 1
    sentences = []
    for subject, counts in by_subject.items():
        shares = (f"{wording[verdict]} in {count}" for verdict, count in counts.most_common())
        sentences.append(
            f"Of {counted(counts.total(), 'network')}, {subject} {'; it '.join(shares)}."
        )
    return " ".join(sentences)
