"""A map in words."""

from collections import defaultdict
from collections.abc import Sequence

from probe.analysis.intervention.minimal_pairs import GIVEN
from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.patch_map.measure import Patch, PatchMap
from probe.results.rounding import percent
from probe.results.statistics import counted

MOST_SITES_NAMED = 4
FORCED = "forced patches, which work before training too"


def finding(maps: Sequence[PatchMap]) -> str:
    return " ".join(map(_about, maps))


def headline(seeds: Sequence[Sequence[PatchMap]]) -> str:
    sentences = []
    for maps in zip(*seeds, strict=False):
        carriers = {patch.name: patch for found in maps for patch in found.carriers}
        shared = set.intersection(*({patch.name for patch in found.carriers} for found in maps))
        in_all = [patch for name, patch in carriers.items() if name in shared]
        in_some = [patch for name, patch in carriers.items() if name not in shared]
        what = _difference(maps[0])
        if in_all:
            sentences.append(
                f"In all {len(maps)} networks, {what} passes through {_named(in_all)}."
            )
        else:
            sentences.append(
                f"No patch singles out a route for {what} in all {len(maps)} networks."
            )
        if in_some:
            sentences.append(f"In only some, it passes through {_named(in_some)}.")
        if any(found.pairs.right not in (None, 1) for found in maps):
            sentences.append("These are the networks' own answers, and not all are right.")
    return " ".join(sentences)


def description(options: InterventionOptions) -> str:
    origin = "were made from the task" if options.input is None else f"came from {options.source}"
    sites = "chosen site" if options.site else "site"
    positions = "chosen position" if options.position else "position"
    return (
        f"For the map, up to {options.pairs} minimal pairs of each kind {origin} (seed "
        f"{options.seed}), to which the network gives two answers, right or wrong. Each {sites} "
        f"was patched at each {positions} with the other input's values, in both directions, and "
        "a decoder was fed what it then wrote. A patch was said to carry the difference if it "
        "exchanged the two answers in at least half of the pairs, and to be forced if it "
        "exchanged all the logits, in the untrained network too."
    )


def _about(found: PatchMap) -> str:
    pairs = found.pairs
    if not pairs:
        return (
            f"There is no map for {_difference(found)}: the network does not give two answers in "
            f"any of {counted(pairs.tried, 'pair')}."
        )
    sentences = [_route(found)]
    if (best := found.best_of_the_rest) is not None:
        none = "No other patch that was tried" if found.carriers or found.forced else "None"
        how_often = "any pair" if best == 0 else f"more than {percent(best)}"
        sentences.append(f"{none} does so in {how_often}.")
    if found.one_way:
        sentences.append(f"In one direction, the answer follows {_named(found.one_way)}.")
    if pairs.right is not None and pairs.right < 1:
        sentences.append(
            "These are the network's own answers: both outputs are right in "
            f"{percent(pairs.right)} of the pairs."
        )
    if pairs.tried > len(pairs):
        sentences.append(f"Of {pairs.tried} pairs, the others got the same answer twice.")
    return " ".join(sentences)


def _route(found: PatchMap) -> str:
    what, pairs = _difference(found), counted(len(found.pairs), "pair")
    if not found.carriers and not found.forced:
        return (
            f"No single patch that was tried carries {what}: none exchanges the answers in half "
            f"of {pairs}."
        )
    if not found.carriers:
        return (
            f"No patch singles out a route for {what}. In {pairs}, the answers are mostly "
            f"exchanged only by {FORCED}."
        )
    weakest = min((patch.transfer for patch in found.carriers), key=lambda each: each.followed)
    at_least = "at least " if len(found.carriers) > 1 and weakest.followed < 1 else ""
    return (
        f"{what.capitalize()} reaches the answer through {_named(found.carriers)}. A patch there "
        f"exchanges the two answers in {at_least}{percent(weakest.followed)} of "
        f"{counted(weakest.pairs, 'pair')}{f', as do {FORCED}' if found.forced else ''}."
    )


def _difference(found: PatchMap) -> str:
    difference = found.pairs.difference
    return "what the given pairs differ in" if difference == GIVEN else f"the {difference}"


def _named(patches: Sequence[Patch]) -> str:
    """Such as "encoder/layer0/hidden (positions 0, 1) and decoder/attention (step 4)"."""
    by_site: dict[str, list[Patch]] = defaultdict(list)
    for patch in patches:
        by_site[patch.site].append(patch)
    names = []
    for site, own in by_site.items():
        noun = "position" if own[0].side == "encoder" else "step"
        numbers = ", ".join(str(patch.position) for patch in own)
        names.append(f"{site} ({noun}{'s' if len(own) > 1 else ''} {numbers})")
    if len(names) > MOST_SITES_NAMED:
        names[MOST_SITES_NAMED - 1 :] = ["further sites that the map shows"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
