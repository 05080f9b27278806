"""A machine as DOT for other programs to load."""

import re

from probe.automata.moore import Moore


def exchange_dot(machine: Moore) -> str:
    """A Moore machine as AALpy writes it. A state with no answer has an empty output."""
    lines = [
        f's{state} [label="s{state}|{_escaped(output or "")}", shape=record, style=rounded];'
        for state, output in enumerate(machine.outputs)
    ]
    lines += [
        f's{state} -> s{target} [label="{_escaped(move)}"];'
        for state, row in enumerate(machine.transitions)
        for move, target in row.items()
    ]
    lines += ['__start0 [label="", shape=none];', '__start0 -> s0 [label=""];']
    return "\n".join(["digraph machine {", *lines, "}", ""])


def _escaped(text: str) -> str:
    """AALpy reads by patterns, which a quote or an arrow would break; entities get past them."""
    return re.sub(r'["\\|{}<>&,/]|_(?=_start)', lambda found: f"&#{ord(found[0])};", text)
