"""What `failure` says of an encoder-decoder."""

from collections import Counter
from collections.abc import Sequence

from probe.analysis.failure.mistakes import Mistakes, kinds_of, right_among
from probe.analysis.tools.phrases import interval_of
from probe.results.rounding import percent
from probe.results.statistics import Estimate
from probe.results.wording import counted, joined


def finding(found: Mistakes) -> str:
    inputs = counted(len(found.written), "unseen input")
    if not (kinds := kinds_of(found.written)):
        return f"The network is right on each of {inputs}, from the sets {joined(found.sets)}."
    tally = joined(f"“{kind}” in {count}" for kind, count in kinds.items())
    sentences = [
        f"The network is right on {right_among(found.written)} of {inputs}.",
        f"Its mistake is {tally}.",
    ]
    commonest = next(iter(kinds))
    for detail, count in found.details(commonest).most_common(1):
        sentences.append(f"Under “{commonest}”, the commonest is “{detail}”, in {count}.")
    by_set = joined(
        f"{right_among(written)} of {len(written)} in “{name}”"
        for name, written in found.sets.items()
    )
    overlap = sum(map(len, found.sets.values())) > len(found.written)
    sets = "In its sets, which overlap," if overlap else "By set,"
    return " ".join([*sentences, f"{sets} it is right on {by_set}."])


def headline(runs: Sequence[Mistakes]) -> str:
    accuracy = Estimate.of_scores(found.accuracy for found in runs)
    mean = f"{percent(accuracy.mean)}{interval_of(accuracy, percent)}"
    sentences = [f"Over {len(runs)} networks, accuracy on unseen inputs is {mean}."]
    counts = Counter(found.commonest for found in runs)
    if faultless := counts.pop(None, 0):
        sentences.append(f"In {faultless}, there is no mistake.")
    tallies = (f"“{kind}” in {counted(n, 'network')}" for kind, n in counts.most_common())
    if tally := joined(tallies):
        sentences.append(f"The commonest mistake is {tally}.")
    return " ".join(sentences)
