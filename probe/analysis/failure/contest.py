"""Which explanation is left when each meets the others on the inputs where they disagree."""

from collections.abc import Sequence

from probe.analysis.failure.rungs import ENOUGH, MOSTLY, REFUTED, Rung, outnumbers

LONGEST_WINDOW = 8
CLOSE = 0.95


def score(first: Rung, second: Rung) -> tuple[int, int]:
    """On how many inputs the network goes by the first alone, and by the second alone."""
    lead = first.hits - second.hits
    return int((lead == 1).sum()), int((lead == -1).sum())


def survivors(rungs: Sequence[Rung]) -> list[Rung]:
    """Those that fit, and that neither their own test nor a rival has put out."""
    unbeaten = [rung for rung in rungs if _may_stand(rung) and not beaten_by(rung, rungs)]
    simplest = [rung for rung in unbeaten if not any(extends(rung, each) for each in unbeaten)]
    left = [rung for rung in simplest if not hardly_ahead_of(rung, rungs)]
    left = [rung for rung in left if not any(implies(each, rung) for each in left)]
    return left if any(rung.fit >= ENOUGH for rung in left) else []


def implies(merged: Rung, bag: Rung) -> bool:
    """Groups that can be told in any order of the words are no rival to a bag, but say more."""
    return merged.ignores_order and merged.standing == "passed" and bag.strategy == "bag-of-words"


def hardly_ahead_of(rung: Rung, rungs: Sequence[Rung]) -> Rung | None:
    """A narrower rung with under twice the misses of this one, if this one's fit is rough.

    Where a fit creeps up as the view widens, the width at which it reaches enough means nothing.
    """
    if rung.fit >= CLOSE:
        return None
    near = (each for each in rungs if extends(rung, each) and 1 - each.fit < 2 * (1 - rung.fit))
    return next(near, None)


def beaten_by(rung: Rung, rungs: Sequence[Rung]) -> Rung | None:
    """The best of the rivals that beat it."""
    winners = [rival for rival in rungs if _counts_against(rival, rung) and _beats(rival, rung)]
    return max(winners, key=lambda rival: rival.fit, default=None)


def _may_stand(rung: Rung) -> bool:
    if rung.strategy == "compositional":  # even just short of enough, it has to be beaten
        return rung.fit >= MOSTLY
    is_refuted = rung.standing in REFUTED
    return rung.fit >= ENOUGH and not is_refuted and (rung.window or 0) <= LONGEST_WINDOW


def _counts_against(rival: Rung, rung: Rung) -> bool:
    if rival.strategy == "merged-classes":  # a group is easier to hit than an answer
        return rival.standing == "passed" and rival.fit >= ENOUGH
    if rival.strategy == "bag-of-words" and rung.window:  # even if the task ignores order too
        return True
    # A wider view that predicts better shows that the network uses more, whatever the task needs.
    return _may_stand(rival) or extends(rival, rung)


def _beats(rival: Rung, rung: Rung) -> bool:
    return outnumbers(*score(rival, rung))


def extends(wider: Rung, narrower: Rung) -> bool:
    """Whether the first sees all that the second does, and so fits wherever that does."""
    if wider.strategy == narrower.strategy:
        return (wider.window or 0) > (narrower.window or 0)
    if narrower.strategy == "majority":
        return wider.strategy in ("length", "suffix", "prefix", "bag-of-words")
    if wider.explanation is None or wider.strategy != "bag-of-words":
        return False
    if narrower.window:
        return narrower.window <= wider.explanation.pinned[narrower.strategy]
    return narrower.strategy == "length"
