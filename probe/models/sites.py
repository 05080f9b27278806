"""Sites: the named values inside a model, and edits to them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Self, get_args

from probe.errors import ProbeError, unknown

if TYPE_CHECKING:
    from torch import Tensor

Side = Literal["encoder", "decoder"]
Role = Literal["embedding", "hidden", "memory", "gate", "attention", "activation"]
"""`hidden` is what a layer hands on, and `memory` what it keeps to itself, as an LSTM's cell."""
RESERVED_NAMES = ("tokens", "offsets", "outputs", "variables")
"""A trace has arrays of its own under these."""


@dataclass(frozen=True)
class Site:
    """A vector that a model has at each token that it reads, or at each step that it writes."""

    side: Side
    module: str
    part: str
    role: Role
    width: int | None
    """None for attention, which is as wide as the input is long."""
    layer: int = 0
    carried: bool = False
    """Whether it is known to be handed from one step to the next."""
    causal: bool = True
    """Whether it depends on no later token."""
    editable: bool = True
    over: Side = "encoder"
    """For attention: whether it spreads over the input, or over what the decoder was fed."""

    @property
    def short_name(self) -> str:
        return "/".join(filter(None, (self.module, self.part)))

    @property
    def name(self) -> str:
        """Such as `encoder/layer0/hidden`."""
        return f"{self.side}/{self.short_name}"


class Sites(dict[str, Site]):
    """A model's sites by name, from the lowest layer up."""

    @classmethod
    def of(cls, sites: Iterable[Site]) -> Self:
        return cls({site.name: site for site in sites})

    def where(self, side: Side = "encoder", role: Role | None = None) -> list[Site]:
        return [site for site in self.values() if site.side == side and role in (None, site.role)]

    def states(self, side: Side = "encoder") -> list[Site]:
        """All that the model computes on one side, but its attention."""
        return [site for site in self.where(side) if site.role not in ("embedding", "attention")]

    def attention(self, side: Side = "decoder") -> list[Site]:
        """Each head on that side that looks at the input."""
        return [site for site in self.where(side, "attention") if site.over == "encoder"]

    def layers(self, side: Side = "encoder") -> list[int]:
        return sorted({site.layer for site in self.where(side, "hidden")})

    def top(self, side: Side = "encoder") -> list[Site]:
        """What the top layer hands on, in both directions if there are two."""
        last = self.layers(side)[-1:]
        return [site for site in self.where(side, "hidden") if site.layer in last]

    @property
    def top_needs_naming(self) -> bool:
        """Unless it is recurrent, a reader cannot know which values were taken for the state."""
        return not all(site.carried for site in self.top())

    def state_of(self, layer: int) -> list[Site]:
        """What a layer of the encoder carries along or, if that is not known, hands on."""
        sites = [site for site in self.states() if site.layer == layer]
        carried = [site for site in sites if site.carried]
        return carried or [site for site in sites if site.role == "hidden"]

    def find(self, name: str) -> Site | None:
        """By its full name, by its name on either side, or by its part or role in the top layer."""
        for full in (name, f"encoder/{name}", f"decoder/{name}"):
            if full in self:
                return self[full]
        top = [site for site in self.states() if site.layer in self.layers()[-1:]]
        top += self.attention()[-1:]
        by_part = [site for site in top if site.part == name]
        by_role = [site for site in top if site.role == name]
        return next(iter(by_part + by_role), None)

    def named(self, name: str) -> Site:
        if (site := self.find(name)) is None:
            raise unknown("site", name, self)
        return site

    @property
    def causal(self) -> bool:
        """Whether the encoder's states rest only on the tokens read so far."""
        return all(site.causal for site in self.states())


def with_roles(sites: Sequence[str] | Mapping[str, Role] | None) -> Mapping[str, Role]:
    """A submodule that a user names without a role is `hidden`."""
    if isinstance(sites, Mapping):
        return sites
    names = [sites] if isinstance(sites, str) else sites
    return dict.fromkeys(names or (), "hidden")


def unreserved(submodule: str) -> str:
    """What the sites of a user's submodule are named after."""
    return f"{submodule}_" if submodule in RESERVED_NAMES else submodule


def check_roles(sites: Mapping[str, Role], allowed: Sequence[str] = get_args(Role)) -> None:
    for role in sites.values():
        if role not in allowed:
            raise unknown("role", role, allowed)


class At(NamedTuple):
    """For each vector that an edit is given: which input it is of, and at which position."""

    inputs: Tensor
    positions: Tensor


@dataclass(frozen=True)
class Edit:
    """A change to what a model holds, made while it runs.

    Args:
        site: A name in `run.sites`; or several that one layer carries, to be edited side by side.
        function: From the values, as [vectors, width], and their `At`, to the values to use.
            `table[at]` picks the matching rows of a table of [inputs, positions, width].
        positions: Where, from 0: one position, one for each input, or None for everywhere.
    """

    site: str | Sequence[str]
    function: Callable[[Tensor, At], Tensor]
    positions: int | Sequence[int] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return (self.site,) if isinstance(self.site, str) else tuple(self.site)

    def checked(self, sites: Sites, lengths: Mapping[Side, Sequence[int]]) -> Edit:
        """With full names and a position for each input; an edit that would miss is refused."""
        found = [sites.named(name) for name in self.names]
        for site in found:
            if not site.editable:
                raise ProbeError(f"The model only reports {site.name}: it does not use an edit.")
        one_state = len({(site.side, site.module) for site in found}) == 1
        if len(found) != 1 and not (one_state and all(site.carried for site in found)):
            raise ProbeError(
                "Sites that are edited side by side must be carried by one layer. Give an Edit "
                f"for each of {', '.join(self.names) or 'them'}."
            )
        positions = self._for_each(lengths[found[0].side])
        return Edit(tuple(site.name for site in found), self.function, positions)

    def _for_each(self, lengths: Sequence[int]) -> list[int] | None:
        if self.positions is None:
            return None
        given = self.positions
        positions = list(given) if isinstance(given, Iterable) else [given] * len(lengths)
        if len(positions) != len(lengths):
            raise ProbeError(f"An edit has {len(positions)} positions for {len(lengths)} inputs.")
        for position, length in zip(positions, lengths, strict=True):
            if not 0 <= position < length:
                raise ProbeError(
                    f"An edit is at position {position} of an input that has 0 to {length - 1}."
                )
        return [int(position) for position in positions]
