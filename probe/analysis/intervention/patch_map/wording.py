"""A map in words."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.patch_map.measure import Patch, PatchMap
from probe.analysis.intervention.tally import own_answers, own_answers_of_all, paragraphs
from probe.analysis.intervention.thresholds import FEWEST_PAIRS
from probe.results.rounding import percent
from probe.results.wording import all_of, counted, joined

MOST_SITES_NAMED = 4
FORCED = "forced patches, which work before training too"
UNALIGNED = (
    "The pairs differ in length, or in where their difference or their answer lies, so a route may "
    "be spread over positions and be missed."
)


def finding(maps: Sequence[PatchMap]) -> str:
    text = paragraphs(map(_about, maps))
    if any(found.pairs and not found.carriers for found in maps):
        return f"{text} A map misses sites that work only together, or that outvote each other."
    return text


def headline(seeds: Sequence[Sequence[PatchMap]]) -> str:
    by_difference: dict[str, list[PatchMap]] = defaultdict(list)
    for found in (each for maps in seeds for each in maps):
        by_difference[found.pairs.what] += [found] if found.pairs else []
    text = paragraphs(_over_networks(*kind, len(seeds)) for kind in by_difference.items())
    rights = (found.pairs.right for maps in seeds for found in maps if found.pairs)
    return f"{text} {own_answers_of_all(rights)}".strip()


def _over_networks(what: str, maps: Sequence[PatchMap], networks: int) -> str:
    """A network that has no map says nothing for or against a route."""
    if not maps:
        return f"There is no map for {what}: no network gives a pair two answers."
    # Each seed has its own data, and so may have pairs of another length.
    by_position = len({frozenset(patch.name for patch in found.patches) for found in maps}) == 1
    route = attrgetter("name" if by_position else "place.site")
    working = ({route(patch) for patch in found.patches if patch.carries} for found in maps)
    shared = set.intersection(*working)
    carriers = {patch.name: patch for found in maps for patch in found.carriers}.values()
    in_all = _named([patch for patch in carriers if route(patch) in shared], by_position)
    in_some = _named([patch for patch in carriers if route(patch) not in shared], by_position)

    unmapped = networks - len(maps)
    mapped = f"{len(maps)} of {networks} networks" if unmapped else f"{all_of(networks)} networks"
    if in_all:
        sentences = [f"In {mapped}, {what} passes through {in_all}."]
    elif in_some:
        sentences = [f"No route for {what} was found to be shared by {mapped}."]
    else:
        sentences = [
            f"In {mapped}, no patch that was tried singles out a route for {what}, leaving aside "
            "those that would work whatever a network had learned."
        ]
    if in_some:
        sentences.append(f"In some, it passes through {in_some}{' too' if in_all else ''}.")
    if unmapped:
        sentences.append(f"In {unmapped}, it was not mapped.")
    if carriers and not by_position:
        sentences.append("The maps have different positions, so only sites are compared.")
    sizes = [patch.transfer.pairs for found in maps for patch in found.carriers]
    if (fewest := min(sizes + [len(found.pairs) for found in maps])) < FEWEST_PAIRS:
        sentences.append(f"Some of this rests on only {counted(fewest, 'pair')}.")
    if not all(found.pairs.line_up for found in maps):
        sentences.append(UNALIGNED)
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
    if not found.pairs.line_up:
        sentences.append(UNALIGNED)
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


def _named(patches: Sequence[Patch], with_positions: bool = True) -> str:
    """Such as "the cell (at the first word) and the decoder's attention (at step 4)"."""
    by_site: dict[str, list[Patch]] = defaultdict(list)
    for patch in patches:
        by_site[patch.place.site_in_words].append(patch)
    names = list(by_site)
    if with_positions:
        names = [f"{site} (at {_positions(own)})" for site, own in by_site.items()]
    if len(names) > MOST_SITES_NAMED:
        names[MOST_SITES_NAMED - 1 :] = ["further sites that the map shows"]
    return joined(names)


def _positions(patches: Sequence[Patch]) -> str:
    place, numbers = patches[0].place, sorted(patch.position for patch in patches)
    if len(numbers) == 1:
        return place.position_in_words
    noun = "positions" if place.side == "encoder" else "steps"
    is_a_stretch = len(numbers) > 2 and 0 <= numbers[0] == numbers[-1] - len(numbers) + 1
    return f"{noun} {numbers[0]} to {numbers[-1]}" if is_a_stretch else f"{noun} {joined(numbers)}"
