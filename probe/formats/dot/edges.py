"""The inputs, and any outputs, that the labels of edges hold."""

from probe.errors import ProbeError
from probe.formats.dot.graph import HTML_BREAK, Edge
from probe.formats.dot.labels import cut_at, items, lines_of, unescaped
from probe.formats.dot.start import Diagram
from probe.formats.transitions import MachineKind, Transition


def transitions_of(diagram: Diagram, kind: MachineKind) -> list[Transition]:
    if kind == "mealy":
        found = _with_outputs(diagram.edges)
        if bare := next((each for each in found if each.input and not each.output), None):
            raise ProbeError(
                f"the edge from {bare.tail} to {bare.head} has no output. In a Mealy machine, "
                'every edge is labelled "input/output".'
            )
    elif is_mealy_machine(diagram) and not any(HTML_BREAK in e.label for e in diagram.edges):
        found = _with_outputs(diagram.edges)  # the outputs, or weights, are passed over
    else:
        found = transitions_without_outputs(diagram.edges)
    return [each._replace(input=unescaped(each.input)) for each in _cut_at_bars(found)]


def share_with_outputs(diagram: Diagram) -> float:
    found = _with_outputs(diagram.edges)
    return sum(bool(each.input and each.output) for each in found) / len(found)


def is_mealy_machine(diagram: Diagram) -> bool:
    """Whether the edges alone make one: each has an output, and no state has an input twice."""
    found = set(_with_outputs(diagram.edges))
    deterministic = len({(each.tail, each.input) for each in found}) == len(found)
    return deterministic and all(each.input and each.output for each in found)


def transitions_without_outputs(edges: list[Edge]) -> list[Transition]:
    return [
        Transition(edge.tail, edge.head, move.strip())
        for edge in edges
        for line in lines_of(edge.label.replace(HTML_BREAK, "\n")) or [""]
        for move in items(line)
    ]


def _with_outputs(edges: list[Edge]) -> list[Transition]:
    slash = _slash_before_outputs(edges)
    return [
        Transition(edge.tail, edge.head, move.strip(), unescaped(output) or None)
        for edge in edges
        for line in lines_of(edge.label.replace(HTML_BREAK, "/")) or [""]
        for moves, output in _pairs(line, slash)
        for move in items(moves)
    ]


def _slash_before_outputs(edges: list[Edge]) -> str:
    """Where all are like `GET /a / 200`, a slash without its spaces is part of a name."""
    pieces = [item for edge in edges for line in lines_of(edge.label) for item in items(line)]
    is_spaced = all(" / " in edge.label for edge in edges) and all(
        len(cut_at(piece, " / ")) > 1 for piece in pieces if "/" in piece
    )
    return " / " if is_spaced else "/"


def _pairs(line: str, slash: str) -> list[tuple[str, str]]:
    """`a/x, b/y` is two pairs, and `a, b / x, y` is one."""
    cut = [cut_at(item, slash) for item in items(line)]
    if any(len(each) < 2 for each in cut):
        cut = [cut_at(line, slash)]
    return [(moves, slash.join(output)) for moves, *output in cut]


def _cut_at_bars(found: list[Transition]) -> list[Transition]:
    """`a|b` is two inputs if each also stands alone, but one if a state has both it and `a`."""
    alternatives = {each.input: [a.strip() for a in items(each.input, "|")] for each in found}
    barred = [each for each in found if len(alternatives[each.input]) > 1]
    leaving = {(each.tail, each.input) for each in found}
    if any((each.tail, move) in leaving for each in barred for move in alternatives[each.input]):
        return found
    for each in barred:
        if not all(move in alternatives for move in alternatives[each.input]):
            raise ProbeError(
                f"on the edge from {each.tail} to {each.head}, `{each.input}` could be one input "
                "or several. Put commas between inputs, or write a bar within one as `\\|`."
            )
    return [each._replace(input=move) for each in found for move in alternatives[each.input]]
