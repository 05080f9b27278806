"""Where to intervene: sites, alone or together, and positions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from probe.errors import NotApplicable, ProbeError
from probe.models.sites import Side, Site, Sites


@dataclass(frozen=True)
class SiteGroup:
    """One site, or several on one side that are edited at once."""

    name: str
    sites: tuple[Site, ...]

    @classmethod
    def of(cls, *sites: Site) -> "SiteGroup":
        """Named as in `encoder/layer0/hidden+cell`."""
        first, *rest = (site.name for site in sites)
        beside = first.rpartition("/")[0] + "/"
        return cls("+".join([first, *(name.removeprefix(beside) for name in rest)]), sites)

    @property
    def side(self) -> Side:
        return self.sites[0].side

    @property
    def names(self) -> list[str]:
        return [site.name for site in self.sites]

    @property
    def width(self) -> int:
        return sum(site.width or 0 for site in self.sites)


def editable_sites(sites: Sites) -> list[Site]:
    if not (editable := [site for site in sites.values() if site.editable]):
        raise NotApplicable("it only reports its sites, and goes on from none that is edited")
    return editable


def every_group(sites: Sites) -> list[SiteGroup]:
    """Each site; then together the parts of a layer's state, and the heads of an attention."""
    together: dict[tuple[object, ...], list[Site]] = defaultdict(list)
    for site in (editable := editable_sites(sites)):
        if site.carried:
            together[site.side, site.module].append(site)
        elif site.role == "attention":
            together[site.side, site.layer, site.over].append(site)
    ending_with = {each[-1]: _joined(each) for each in together.values() if len(each) > 1}
    groups = []
    for site in editable:
        groups.append(SiteGroup.of(site))
        if site in ending_with:
            groups.append(ending_with[site])
    return groups


def named_groups(sites: Sites, names: Sequence[str]) -> list[SiteGroup]:
    """By the names that a map shows, or by any of a site's names, with `+` between several."""
    shown = {group.name: group for group in every_group(sites)}
    return list(dict.fromkeys(shown.get(name) or _named(sites, name) for name in names))


def vector_groups(sites: Sites, names: Sequence[str]) -> list[SiteGroup]:
    """For fitting directions to. By default, the state of the encoder's top layer."""
    groups = named_groups(sites, names)
    if not names:
        by_module: dict[str, list[Site]] = defaultdict(list)
        for site in sites.state_of(sites.layers()[-1]):
            by_module[site.module].append(site)
        groups = [SiteGroup.of(*each) for each in by_module.values()]
    for group in groups:
        if any(site.width is None for site in group.sites):
            raise ProbeError(
                f"{group.name} holds attention weights, which have no fixed directions to fit. "
                "Choose another --site, or patch them with --method map."
            )
        is_one_state = all(s.carried and s.module == group.sites[0].module for s in group.sites)
        if len(group.sites) > 1 and not is_one_state:
            raise ProbeError(
                f"Directions can be fitted across the parts of one layer's state, but not across "
                f"{group.name}. Give each a --site of its own."
            )
    return groups


def from_start(position: int, lengths: np.ndarray, side: Side) -> np.ndarray:
    """That position in each row, counted from 0, or -1 in a row that lacks it."""
    found = position + lengths if position < 0 and side == "encoder" else position
    return np.where((found >= 0) & (found < lengths), found, -1)


def missing_position(position: int, reach: dict[Side, int]) -> ProbeError:
    """`reach` is the number of positions on each side that was asked about."""
    ranges = {
        "encoder": f"0 to {reach.get('encoder', 0) - 1} (or from its end, from -1)",
        "decoder": f"0 to {reach.get('decoder', 0) - 1}",
    }
    known = ", and ".join(f"the {side}'s are {ranges[side]}" for side in reach)
    return ProbeError(f"There is no position {position} to intervene at: {known}.")


def _joined(sites: Sequence[Site]) -> SiteGroup:
    if sites[0].role != "attention":
        return SiteGroup.of(*sites)
    first = sites[0]
    name = f"{first.side}/layer{first.layer}/all-heads/{first.part or first.role}"
    return SiteGroup(name, tuple(sites))


def _named(sites: Sites, name: str) -> SiteGroup:
    head, *rest = [name] if sites.find(name) else name.split("+")
    first = sites.named(head)
    beside = first.name.rpartition("/")[0]
    found = [first, *(sites.get(f"{beside}/{each}") or sites.named(each) for each in rest)]
    for site in found:
        if not site.editable:
            raise ProbeError(f"The model only reports {site.name}: it does not use an edit.")
    if len({site.side for site in found}) > 1:
        raise ProbeError(f"{name} joins sites of the encoder and the decoder. Give them apart.")
    return SiteGroup.of(*dict.fromkeys(found))
