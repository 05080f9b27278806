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


def draw_machine(drawing: Drawing, file_format: str) -> bytes:
    machine = drawing.machine
    edges, endings = _edges(machine)
    moves = list(dict.fromkeys(move for labels in edges.values() for move in labels))
    keyed = bool(endings) or (len(edges) > CROWDED and max(map(len, moves)) > 2)
    keyed = keyed and 0 < len(moves) <= len(PALETTE)
    graph = bindings().AGraph(name="machine", directed=True, strict=False, bgcolor="transparent")
    graph.graph_attr.update(rankdir="LR", nodesep=0.28, ranksep=0.3, fontname="Helvetica")
    graph.node_attr.update(shape="box", style="rounded,filled", fontname="Helvetica", fontsize=13)
    graph.edge_attr.update(fontname="Helvetica", fontsize=12, color="#777777", arrowsize=0.7)
    graph.add_node("start", shape="point", id="entry")
    for state, (name, colour) in enumerate(zip(drawing.state_names, drawing.colours, strict=True)):
        if machine.transitions[state] or not endings:
            label = _label([*name.splitlines(), *endings.get(state, [])])
            graph.add_node(f"s{state}", label=label, fillcolor=f"{colour}50", id=f"s{state}")
    graph.add_edge("start", "s0", id="entry-s0", len=1.2)
    for (state, target), labels in edges.items():
        looks = (
            [_look(moves.index(move)) for move in labels]
            if keyed
            else [{"label": _moves_label(labels)}]
        )
        for look in looks:
            graph.add_edge(f"s{state}", f"s{target}", id=f"s{state}-s{target}", len=2.9, **look)
    if keyed:
        graph.graph_attr.update(
            label=_key(moves, bool(endings)), splines=True, overlap=False, sep="+12"
        )
    with complaints():  # about the system's font settings, which do not matter here
        return bytes(graph.draw(format=file_format, prog="neato" if keyed else "dot"))


def _edges(machine: Moore) -> tuple[Edges, dict[int, list[str]]]:
    """In a crowded machine, a move that ends the input is written in its state, with the answer."""
    edges: Edges = defaultdict(list)
    endings = defaultdict(list)
    for state, row in enumerate(machine.transitions):
        for move, target in row.items():
            if machine.edge_count > CROWDED and not machine.transitions[target]:
                endings[state].append(f"{move} → {machine.outputs[target]}")
            else:
                edges[state, target].append(move)
    return edges, endings


def _look(number: int) -> Mapping[str, str]:
    return {"color": PALETTE[number], "style": DASHES[number % len(DASHES)], "arrowsize": "1.3"}


def _key(moves: Sequence[str], endings: bool) -> str:
    lines = [
        f'<font color="{PALETTE[n]}"><b>{html.escape(move)}</b></font> ({DASHES[n % len(DASHES)]})'
        for n, move in enumerate(moves)
    ]
    lines += ["An arrowhead has its move's colour."]
    lines += ["In a box: each move that ends the input there → its answer."] * endings
    return f"<{'<br/>'.join(lines)}>"


def _moves_label(moves: Sequence[str]) -> str:
    shown = list(moves[:MOST_MOVES_ON_AN_EDGE])
    shown += [f"and {len(moves) - len(shown)} more"] * (len(moves) > len(shown))
    return _label([", ".join(shown)] if max(map(len, shown)) <= 2 else shown)


def _label(lines: Sequence[str]) -> str:
    """Plain text to Graphviz, which reads backslashes, entities and <…> as markup."""
    plain = (line.replace("\\", "\\\\").replace("&", "&amp;") for line in lines)
    return "\\n".join(plain).replace("<", "&lt;").replace('"', "&quot;")
