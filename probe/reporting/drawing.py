"""Lay a machine out with Graphviz. States get the ids `sN`, and edges `sN-sM`."""

import html
from collections import defaultdict
from collections.abc import Mapping, Sequence

from probe.automata.graphviz import bindings, complaints
from probe.automata.moore import Moore
from probe.results.figures import PALETTE
from probe.results.parts import Drawing

CROWDED = 20
"""With more edges than this, labels of several words can no longer be told apart."""
DASHES = ("solid", "dashed", "bold", "dotted")
MOST_MOVES_ON_AN_EDGE = 6

Edges = dict[tuple[int, int], list[str]]


def heading_of(drawing: Drawing) -> str:
    """Its title, which counts its states, and why fewer are drawn if they are."""
    if not drawing.is_drawable:
        return f"{drawing.title} (too large to draw)"
    drawn = len(_drawn_states(drawing.machine))
    if left_out := len(drawing.machine) - drawn:
        return (
            f"{drawing.title} ({drawn} drawn, and {left_out} where the input ends, "
            "written as → in the boxes)"
        )
    return drawing.title


def draw_machine(drawing: Drawing, file_format: str) -> bytes:
    edges, endings = _edges(drawing.machine)
    moves = list(dict.fromkeys(move for labels in edges.values() for move in labels))
    needs_key = bool(endings) or (len(edges) > CROWDED and max(map(len, moves)) > 2)
    has_key = needs_key and 0 < len(moves) <= len(PALETTE)
    graph = bindings().AGraph(name="machine", directed=True, strict=False, bgcolor="transparent")
    graph.graph_attr.update(rankdir="LR", nodesep=0.28, ranksep=0.3, fontname="Helvetica")
    graph.node_attr.update(shape="box", style="rounded,filled", fontname="Helvetica", fontsize=13)
    graph.edge_attr.update(fontname="Helvetica", fontsize=12, color="#777777", arrowsize=0.7)
    graph.add_node("start", shape="point", id="entry")
    for state in _drawn_states(drawing.machine):
        label = _label([*drawing.state_names[state].splitlines(), *endings.get(state, [])])
        fill = f"{drawing.colours[state]}50"
        graph.add_node(f"s{state}", label=label, fillcolor=fill, id=f"s{state}")
    graph.add_edge("start", "s0", id="entry-s0", len=1.2)
    for (state, target), labels in edges.items():
        looks = (
            [_look(moves.index(move)) for move in labels]
            if has_key
            else [{"label": _moves_label(labels)}]
        )
        for look in looks:
            graph.add_edge(f"s{state}", f"s{target}", id=f"s{state}-s{target}", len=2.9, **look)
    if has_key:
        graph.graph_attr.update(
            label=_key(moves, bool(endings)), splines=True, overlap=False, sep="+12"
        )
    with complaints():  # about the system's font settings, which do not matter here
        return bytes(graph.draw(format=file_format, prog="neato" if has_key else "dot"))


def _drawn_states(machine: Moore) -> list[int]:
    """A crowded machine leaves out those from which no move leads on."""
    is_crowded = machine.edge_count > CROWDED
    return [state for state, row in enumerate(machine.transitions) if row or not is_crowded]


def _edges(machine: Moore) -> tuple[Edges, dict[int, list[str]]]:
    """A move to a state that is not drawn is written in its own state, with the answer."""
    drawn = _drawn_states(machine)
    edges: Edges = defaultdict(list)
    endings = defaultdict(list)
    for state, row in enumerate(machine.transitions):
        for move, target in row.items():
            if target in drawn:
                edges[state, target].append(move)
            else:
                endings[state].append(f"{move} → {machine.outputs[target]}")
    return edges, endings


def _look(number: int) -> Mapping[str, str]:
    return {"color": PALETTE[number], "style": DASHES[number % len(DASHES)], "arrowsize": "1.3"}


def _key(moves: Sequence[str], has_endings: bool) -> str:
    lines = [
        f'<font color="{PALETTE[n]}"><b>{html.escape(move)}</b></font> ({DASHES[n % len(DASHES)]})'
        for n, move in enumerate(moves)
    ]
    lines.append("An arrowhead has its move's colour.")
    if has_endings:
        lines.append("In a box: each move that ends the input there → its answer.")
    return f"<{'<br/>'.join(lines)}>"


def _moves_label(moves: Sequence[str]) -> str:
    shown = list(moves[:MOST_MOVES_ON_AN_EDGE])
    if len(moves) > len(shown):
        shown.append(f"and {len(moves) - len(shown)} more")
    return _label([", ".join(shown)] if max(map(len, shown)) <= 2 else shown)


def _label(lines: Sequence[str]) -> str:
    """Plain text to Graphviz, which reads backslashes, entities and <…> as markup."""
    plain = (line.replace("\\", "\\\\").replace("&", "&amp;") for line in lines)
    return "\\n".join(plain).replace("<", "&lt;").replace('"', "&quot;")
