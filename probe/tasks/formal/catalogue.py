"""The built-in languages, by name."""

import functools
import re
from collections.abc import Callable

from probe.tasks.formal import machines
from probe.tasks.formal.counting import ThreeBlocks
from probe.tasks.formal.definition import Definition
from probe.tasks.formal.dyck import Dyck
from probe.tasks.formal.marked import Marked

BUILT_IN: dict[str, Callable[[], Definition]] = {
    "parity": machines.parity,
    "even-pairs": machines.even_pairs,
    "cycle-navigation": machines.cycle_navigation,
    "anbncn": ThreeBlocks,
    "marked-reversal": lambda: Marked(backwards=True),
    "marked-copy": lambda: Marked(backwards=False),
}


@functools.cache
def definition_named(name: str) -> Definition | None:
    if dyck := re.fullmatch(r"dyck-([2-9])", name):
        return Dyck(int(dyck[1]))
    return BUILT_IN[name]() if name in BUILT_IN else None
