"""The sites of a file that describes none. Earlier releases had only stock cells."""

import re
from collections.abc import Mapping
from typing import Any

from probe.models.sites import Role, Site, Sites

NAME = re.compile(r"(encoder|decoder)/(layer(\d+)(_reverse)?)/(\w+)")
ROLES: dict[str, Role] = {"hidden": "hidden", "cell": "memory"}


def sites_by_name(arrays: Mapping[str, Any]) -> Sites:
    matches = [found for name in arrays if (found := NAME.fullmatch(name))]
    has_two_directions = {found[1] for found in matches if found[4]}
    sites = []
    for found in matches:
        side: Any = found[1]
        module, layer, is_reverse, part = found[2], int(found[3]), bool(found[4]), found[5]
        sees_ahead = is_reverse or (layer > 0 and side in has_two_directions)
        role, width = ROLES.get(part, "gate"), arrays[found[0]].shape[-1]
        sites.append(
            Site(side, module, part, role, width, layer, part in ROLES, causal=not sees_ahead)
        )
    return Sites.of(sorted(sites, key=lambda site: (site.layer, site.module)))
