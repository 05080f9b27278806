"""Machines as DOT: one dialect for other programs to load, and one to look at."""

import re
from collections import defaultdict
from collections.abc import Sequence

from probe.automata.graphviz import complaints
from probe.automata.moore import Moore

MAX_DRAWN_STATES = 30
MAX_DRAWN_EDGES = 130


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


def merged_edges(machine: Moore) -> dict[tuple[int, int], list[str]]:
    edges = defaultdict(list)
    for state, row in enumerate(machine.transitions):
        for move, target in row.items():
            edges[state, target].append(move)
    return edges


def is_drawable(machine: Moore) -> bool:
    """Layout takes a second at 30 states, and half a minute at 64."""
    return len(machine) <= MAX_DRAWN_STATES and len(merged_edges(machine)) <= MAX_DRAWN_EDGES


def draw(machine: Moore, names: Sequence[str], fills: Sequence[str], file_format: str) -> bytes:
    """Lay the machine out with Graphviz. States have ids `sN`, and edges `sN-sM`."""
    import pygraphviz

    graph = pygraphviz.AGraph(name="machine", directed=True, strict=False, bgcolor="transparent")
    graph.graph_attr.update(rankdir="LR", nodesep=0.28, ranksep=0.3)
    graph.node_attr.update(shape="box", style="rounded,filled", fontname="Helvetica", fontsize=13)
    graph.edge_attr.update(fontname="Helvetica", fontsize=11, color="#777777", arrowsize=0.7)
    graph.add_node("start", shape="point", id="entry")
    for state, (name, fill) in enumerate(zip(names, fills, strict=True)):
        graph.add_node(f"s{state}", label=_label(name.splitlines()), fillcolor=fill, id=f"s{state}")
    graph.add_edge("start", "s0", id="entry-s0")
    for (state, target), moves in merged_edges(machine).items():
        shown = moves if len(moves) <= 6 else [*moves[:5], f"and {len(moves) - 5} more"]
        lines = [", ".join(shown)] if max(map(len, shown)) <= 2 else shown
        graph.add_edge(f"s{state}", f"s{target}", label=_label(lines), id=f"s{state}-s{target}")
    with complaints():  # about the system's font settings, which do not matter here
        return bytes(graph.draw(format=file_format, prog="dot"))


def _label(lines: Sequence[str]) -> str:
    """Plain text to Graphviz, which reads backslashes, entities and <…> as markup."""
    plain = (line.replace("\\", "\\\\").replace("&", "&amp;") for line in lines)
    return "\\n".join(plain).replace("<", "&lt;").replace('"', "&quot;")
