"""What a site at a position is called: exactly, for keys and tables, and in words."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from probe.analysis.intervention.places import SiteGroup
from probe.models.interface import Model
from probe.models.sites import Side, Site, Sites
from probe.results.wording import joined

PARTS = {
    "embedding": "embedding",
    "hidden": "hidden state",
    "cell": "cell",
    "candidate": "candidate state",
    **{f"{kind}_gate": f"{kind} gate" for kind in ("input", "forget", "output", "reset", "update")},
    "top": "top of the stack",
    "below": "rest of the stack",
    "residual": "residual stream",
    "attention": "attention",
    "self_attention": "self-attention",
    "attended": "attention output",
    "feed_forward": "feed-forward layer",
}


@dataclass(frozen=True)
class Place:
    site: str
    site_in_words: str
    side: Side
    position: int | None
    """None for each pair's last word that differs, or its answer's step, where that varies."""
    end_tokens: int = 0
    """How many the model reads after an input's last word."""

    @classmethod
    def of(cls, model: Model, group: SiteGroup, position: int | None) -> Self:
        words = _in_words(group, model.sites)
        return cls(group.name, words, group.side, position, len(model.closing))

    @property
    def name(self) -> str:
        varying = "the answer" if self.side == "decoder" else "the difference"
        return f"{self.site} at {varying if self.position is None else self.position}"

    @property
    def in_words(self) -> str:
        """Such as "the encoder's hidden state at the last word"."""
        return f"{self.site_in_words} at {self.position_in_words}"

    @property
    def position_in_words(self) -> str:
        if self.side == "decoder":
            return "the answer's step" if self.position is None else f"step {self.position}"
        named = {
            None: "the word that differs",
            0: "the first word",
            -1: "the end token",  # unless there is none, and the next line takes its key
            -1 - self.end_tokens: "the last word",
        }
        return named.get(self.position, f"position {self.position}")


def figures_at(found: Any) -> dict[str, Any]:
    """The fields of a dataclass with a `place`, which JSON gives as a site and a position."""
    figures = asdict(found)
    place = figures.pop("place")
    return {"site": place["site"], "position": place["position"]} | figures


def _in_words(group: SiteGroup, sites: Sites) -> str:
    """Or its name, if a user chose that, or if the words would fit another site too."""
    first, on_its_side = group.sites[0], sites.where(group.side)
    descriptions = {_description(site) for site in group.sites}
    fitting = {site for site in on_its_side if _description(site) in descriptions}
    has_submodules = not all(site.part for site in sites.values())
    is_known = all(site.part in PARTS and site.layer == first.layer for site in group.sites)
    if has_submodules or not is_known or fitting != set(group.sites):
        return group.name
    owner = f"the {group.side}'s" if sites.where("decoder") else "the"
    has_layer = any(site.module for site in group.sites) and any(site.layer for site in on_its_side)
    layer = f" layer-{first.layer}" if has_layer else ""
    return f"{owner}{layer} {joined(dict.fromkeys(PARTS[site.part] for site in group.sites))}"


def _description(site: Site) -> tuple[int, str]:
    """It does not tell one head from another, nor the two directions of a layer."""
    return site.layer, site.part
