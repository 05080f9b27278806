"""What several methods say alike: verdicts over seeds, and whose answers were followed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeVar

from probe.results.rounding import percent
from probe.results.wording import counted

Kind = TypeVar("Kind")
UNCHECKED = "The answers are taken as they are given: the task cannot say whether all are right."


def own_answers(right: float | None) -> str:
    """Nothing, if every pair is known to have two right outputs."""
    if right is None:
        return UNCHECKED
    if right == 1:
        return ""
    return (
        f"These are the network's own answers: both outputs are right in {percent(right)} of the "
        "pairs."
    )


def tallied(verdicts: Iterable[tuple[str, Kind]], wording: Mapping[Kind, str]) -> str:
    """A sentence for each thing that has verdicts, such as "the state", from one for each run."""
    by_subject: dict[str, Counter[Kind]] = defaultdict(Counter)
    for subject, verdict in verdicts:
        by_subject[subject][verdict] += 1
    sentences = []
    for subject, counts in by_subject.items():
        (commonest, most), *others = counts.most_common()
        networks = counted(counts.total(), "network")
        sentences.append(f"In {most} of {networks}, {subject} {wording[commonest]}.")
        sentences += [f"In {count}, it {wording[verdict]}." for verdict, count in others]
    return " ".join(sentences)
