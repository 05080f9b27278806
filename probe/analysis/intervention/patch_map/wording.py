"""A map in words."""

from collections import defaultdict
from collections.abc import Sequence

from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.patch_map.measure import Patch, PatchMap
from probe.analysis.intervention.tally import UNCHECKED, own_answers
from probe.results.rounding import percent
from probe.results.wording import counted

MOST_SITES_NAMED = 4
FORCED = "forced patches, which work before training too"


def finding(maps: Sequence[PatchMap]) -> str:
    sentences = list(map(_about, maps))
    if any(found.pairs and not found.carriers for found in maps):
        sentences.append("A map misses sites that work only together, or that outvote each other.")
    return " ".join(sentences)


def headline(seeds: Sequence[Sequence[PatchMap]]) -> str:
    by_difference: dict[str, list[PatchMap]] = defaultdict(list)
    for found in (each for maps in seeds for each in maps):
        by_difference[found.pairs.what].append(found)
    sentences = [_over_networks(what, maps) for what, maps in by_difference.items()]
    rights = {found.pairs.right for maps in seeds for found in maps if found.pairs}
    if rights - {None, 1}:
        sentences.append("These are the networks' own answers, and not all are right.")
    elif None in rights:
        sentences.append(UNCHECKED)
    return " ".join(sentences)


def _over_networks(what: str, maps: Sequence[PatchMap]) -> str:
    """A network that has no map says nothing for or against a route."""
    if not (mapped := [found for found in maps if found.pairs]):
        return f"There is no map for {what}: no network gives a pair two answers."
    carriers = {patch.name: patch for found in mapped for patch in found.carriers}
    shared = set.intersection(*({patch.name for patch in found.carriers} for found in mapped))
    in_all = [patch for name, patch in carriers.items() if name in shared]
    in_some = [patch for name, patch in carriers.items() if name not in shared]
    networks = f"all {len(maps)} networks"
    if len(mapped) < len(maps):
        networks = "each network that has a map"
    if in_all:
        sentences = [f"In {networks}, {what} passes through {_named(in_all)}."]
    elif in_some:
        sentences = [f"No route for {what} is shared by {networks}."]
    else:
        sentences = [
            f"No patch that was tried singles out a route for {what} in any network, leaving "
            "aside those that would work whatever a network had learned."
        ]
    if in_some:
        sentences.append(f"In only some, it passes through {_named(in_some)}.")
    if len(mapped) < len(maps):
        sentences.append("Not all have a map for it, as not all give a pair two answers.")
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
        "did so mostly by exchanging all the logits, in the untrained network too."
    )


def _about(found: PatchMap) -> str:
    pairs = found.pairs
    if not pairs:
        return (
            f"There is no map for {pairs.what}: the network does not give two answers in any of "
            f"{counted(pairs.tried, 'pair')}."
        )
    sentences = [_route(found)]
    if (best := found.best_of_the_rest) is not None:
        how_often = "any pair" if best == 0 else f"more than {percent(best)}"
        sentences.append(f"{_the_rest(found)} does so in {how_often}.")
    if found.one_way:
        doubt = "" if found.has_third_answer else ", though with two classes so might damage"
        sentences.append(
            f"One input of a pair often gets the other's answer through {_named(found.one_way)}"
            f"{doubt}."
        )
    if pairs.tried > len(pairs):
        sentences.append(
            f"Only {len(pairs)} of the {pairs.tried} pairs that were tried had two answers."
        )
    return " ".join(filter(None, [*sentences, own_answers(pairs.right)]))


def _the_rest(found: PatchMap) -> str:
    if not found.forced:
        return "No other patch that was tried" if found.carriers else "None"
    if not found.carriers and any(patch.carries for patch in found.forced):
        return "No other patch that was tried"
    return f"Apart from {FORCED}, no other that was tried"


def _route(found: PatchMap) -> str:
    what, pairs = found.pairs.what, counted(len(found.pairs), "pair")
    if not found.carriers and not any(patch.carries for patch in found.forced):
        return (
            f"No single patch that was tried carries {what}: none exchanges the answers in half "
            f"of {pairs}."
        )
    if not found.carriers:
        return (
            f"No patch singles out a route for {what}. In {pairs}, the answers are mostly "
            f"exchanged only by {FORCED}."
        )
    weakest = min(patch.transfer.followed for patch in found.carriers)
    at_least = "at least " if len(found.carriers) > 1 and weakest < 1 else ""
    if (fewest := min(patch.transfer.pairs for patch in found.carriers)) < len(found.pairs):
        pairs = f"the pairs that reach so far, which are as few as {fewest} of {len(found.pairs)}"
    return (
        f"{what.capitalize()} reaches the answer through {_named(found.carriers)}. A patch there "
        f"exchanges the two answers in {at_least}{percent(weakest)} of {pairs}."
    )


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
