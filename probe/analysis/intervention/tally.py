"""What several methods say alike: verdicts over seeds, and whose answers were followed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from probe.results.rounding import percent
from probe.results.wording import counted

Kind = TypeVar("Kind")
UNCHECKED = "The answers are taken as they are given: the task cannot say whether all are right."


def paragraphs(texts: Iterable[str]) -> str:
    """A newline parts them, so one in the name of a user's variable or site becomes a space."""
    return "\n".join(text.replace("\n", " ") for text in texts)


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


def own_answers_of_all(rights: Iterable[float | None]) -> str:
    """The same for several networks."""
    shares = set(rights)
    if shares - {None, 1}:
        return "These are the networks' own answers, and not all are right."
    return UNCHECKED if None in shares else ""


def tallied(
    verdicts: Iterable[tuple[str, Kind]], wording: Mapping[Kind, str], networks: int
) -> Iterator[str]:
    """For each thing, such as "the state", from its verdict in each run that has one."""
    by_subject: dict[str, Counter[Kind]] = defaultdict(Counter)
    for subject, verdict in verdicts:
        by_subject[subject][verdict] += 1
    for subject, counts in by_subject.items():
        (commonest, most), *others = counts.most_common()
        sentences = [
            f"In {most} of {counted(networks, 'network')}, {subject} {wording[commonest]}."
        ]
        sentences += [f"In {count}, it {wording[verdict]}." for verdict, count in others]
        if untested := networks - counts.total():
            sentences.append(f"In {untested}, it was not tested.")
        yield " ".join(sentences)
