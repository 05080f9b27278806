"""The sites of a file that describes none. Earlier releases had only stock cells."""

import re
from collections.abc import Mapping
from typing import Any

from probe.models.sites import Role, Site, Sites

NAME = re.compile(
    r"(?P<side>encoder|decoder)/(?P<module>layer(?P<layer>\d+)(?P<reverse>_reverse)?)/(?P<part>\w+)"
)
ROLES: dict[str, Role] = {"hidden": "hidden", "cell": "memory"}


def sites_by_name(arrays: Mapping[str, Any]) -> Sites:
    matches = [found for name in arrays if (found := NAME.fullmatch(name))]
    has_two_directions = {found["side"] for found in matches if found["reverse"]}
    sites = []
    for found in matches:
        side: Any = found["side"]
        layer, part = int(found["layer"]), found["part"]
        sees_ahead = bool(found["reverse"]) or (layer > 0 and side in has_two_directions)
        site = Site(
            side=side,
            module=found["module"],
            part=part,
            role=ROLES.get(part, "gate"),
            width=arrays[found[0]].shape[-1],
            layer=layer,
            carried=part in ROLES,
            causal=not sees_ahead,
        )
        sites.append(site)
    return Sites.of(sorted(sites, key=lambda site: (site.layer, site.module)))
