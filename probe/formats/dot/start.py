"""Find the start state, and tell the states from the nodes that only point to it."""

from collections.abc import Mapping
from dataclasses import dataclass

from probe.errors import ProbeError, listing
from probe.formats.dot.graph import DotNode, Edge

MARKER_SHAPES = ("none", "point")


@dataclass(frozen=True)
class Diagram:
    start: str
    states: dict[str, DotNode]
    edges: list[Edge]
    starts_by_boldness: bool
    """Nothing else marks the start in OpenFst's drawings."""

    @property
    def accepting(self) -> set[str]:
        return {
            name
            for name, node in self.states.items()
            if node.shape.startswith("double") or node.peripheries == "2"
        }


def diagram_of(nodes: Mapping[str, DotNode], edges: list[Edge]) -> Diagram:
    states = {edge.head for edge in edges}
    states |= {edge.tail for edge in edges if not _only_points(edge, nodes[edge.tail])}
    marked = {edge.head for edge in edges if edge.tail not in states}
    marked |= {name for name, node in nodes.items() if node.initial == "true"}
    bold = {name for name, node in nodes.items() if "bold" in node.style}
    start = _only_start(marked or bold)
    # An invisible edge with no label only steers the layout.
    edges = [edge for edge in edges if edge.tail in states and (edge.label or not edge.invisible)]
    if not edges:
        raise ProbeError("the machine has no transitions.")
    names = [start, *(name for edge in edges for name in (edge.tail, edge.head))]
    return Diagram(
        start=start,
        states={name: nodes[name] for name in names},
        edges=edges,
        starts_by_boldness=not marked,
    )


def _only_points(edge: Edge, tail: DotNode) -> bool:
    """Whether the edge is drawn as one that shows the start, and is no transition."""
    return not edge.label or edge.tail.startswith("__start") or tail.shape in MARKER_SHAPES


def _only_start(starts: set[str]) -> str:
    if not starts:
        raise ProbeError(
            "the machine has no start state. Mark it with an edge `__start0 -> STATE`."
        )
    if len(starts) > 1:
        raise ProbeError(f"the machine has several start states ({listing(sorted(starts))}).")
    return next(iter(starts))
