"""DOT's syntax: from text to nodes and edges, by way of Graphviz's own parser."""

import re
from typing import Any, NamedTuple

from probe.automata.graphviz import bindings, complaints
from probe.errors import ProbeError
from probe.formats.transitions import MAX_STATES

QUOTED = r'"(?:[^"\\]|\\.)*+"'
COMMENT = r"//[^\n]*|/\*.*?\*/|^\#[^\n]*"
PIECE = re.compile(
    rf"""(?P<comment>{COMMENT})
    | =\s*<(?P<html>(?:[^<>]|<[^<>]*>)*+)>
    | (?P<label>(?:\blabel|"label")(?=\s*=))
    | (?P<nameless>"")
    | (?:[=+]\s*)?{QUOTED}""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
OPENING = re.compile(
    rf"(?:\s|{COMMENT})*+(strict\s+)?digraph\b\s*({QUOTED}|[\w.]*)\s*\{{",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
PORT = re.compile(r"(^|(?<!\\)[{|])\s*<\w+>(?=\s*[^\s|}])")
"""The name of a record's field, which is not drawn."""
END_OF_ROW = re.compile("</tr>", re.IGNORECASE)
BREAK_TAG = re.compile(r"<br\b[^<>]*>", re.IGNORECASE)
ANY_TAG = re.compile("<[^<>]*>")
HTML_BREAK = "\ue000"
"""Stands for `<br/>`, which parts an input from its output, or one line from the next."""


class DotNode(NamedTuple):
    label: str
    shape: str
    peripheries: str
    style: str
    initial: str


class Edge(NamedTuple):
    """From tail to head as the arrow is drawn."""

    tail: str
    head: str
    label: str
    invisible: bool = False


def is_dot(text: str) -> bool:
    return bool(OPENING.match(text))


def parse_graph(text: str) -> tuple[dict[str, DotNode], list[Edge]]:
    """The nodes by name, and the edges in the file's order."""
    pygraphviz = bindings()
    text = PIECE.sub(_rewritten, text)
    text = re.sub(r"^(\s*)strict\b", r"\1", text, flags=re.I)  # it would drop parallel edges
    _check_outline(re.sub(QUOTED, "", text, flags=re.DOTALL))
    with complaints() as said:
        try:
            graph = pygraphviz.AGraph(string=text[: text.rindex("}") + 1])
        except (pygraphviz.DotError, ValueError) as error:
            found = re.search(r"syntax error.*", said())
            cause = found[0].replace("probe_place", "label") if found else "it cannot be parsed"
            raise ProbeError(f"this is not valid DOT: {cause}.") from error
    if len(graph) > MAX_STATES + 1:
        raise ProbeError(f"the machine has {len(graph):,} states; the limit is {MAX_STATES:,}.")
    ordered = sorted(graph.edges(), key=lambda edge: int(edge.attr.get("probe_place") or 0))
    nodes = {str(node): _node(node) for node in graph}
    return nodes, [arrow for edge in ordered for arrow in _arrows(edge)]


def _rewritten(piece: re.Match[str]) -> str:
    """Graphviz keeps neither the order of edges nor which labels were HTML: both go in as text."""
    line_ends = "\n" * piece[0].count("\n")  # so that errors name the right line
    match piece.lastgroup:
        case "comment":
            return line_ends
        case "html":
            return f'="{_html_as_text(piece["html"])}"{line_ends}'
        case "label":
            return f"probe_place={piece.start()} label"
        case "nameless":  # pygraphviz cannot hold such a node
            return '"(no name)"'
    return piece[0]


def _html_as_text(label: str) -> str:
    """LearnLib puts inputs, separated by bars, above the output."""
    label = " ".join(label.split()).replace("\\", "&#92;")
    label = END_OF_ROW.sub(r"\\n", label)
    lines = [ANY_TAG.sub("", line) for line in BREAK_TAG.split(label)]
    if len(lines) > 1:
        lines[0] = lines[0].replace("|", ",")
    return HTML_BREAK.join(lines).strip().removesuffix("\\n").replace('"', "&quot;")


def _check_outline(unquoted: str) -> None:
    if not re.match(r"\s*digraph\b", unquoted, re.I):
        raise ProbeError("this is not a directed graph in DOT, which begins with `digraph`.")
    if re.search(r'["<]|/\*', unquoted) or not re.search(r"}[\s;]*$", unquoted):
        raise ProbeError("this is not valid DOT: a quote, comment or brace is left open.")
    if len(re.findall(r"\bdigraph\b", unquoted, re.I)) > 1:
        raise ProbeError("the file holds more than one graph. Keep one.")


def _attribute(node_or_edge: Any, key: str) -> str:
    return (node_or_edge.attr.get(key) or "").strip()


def _node(node: Any) -> DotNode:
    label = _attribute(node, "label").replace(HTML_BREAK, "\n")
    if label == "\\N":  # a layout gives every node this label, which stands for its name
        label = ""
    if "record" in _attribute(node, "shape"):
        label = PORT.sub(r"\1", label)
    return DotNode(
        label=label,
        shape=_attribute(node, "shape").lower(),
        peripheries=_attribute(node, "peripheries").lower(),
        style=_attribute(node, "style").lower(),
        initial=_attribute(node, "initial").lower(),
    )


def _arrows(edge: Any) -> list[Edge]:
    label = _attribute(edge, "label")
    direction = _attribute(edge, "dir")
    at_head = _attribute(edge, "arrowhead") or "normal"
    at_tail = _attribute(edge, "arrowtail") or "normal"
    forward = Edge(
        str(edge[0]), str(edge[1]), label, invisible="invis" in _attribute(edge, "style")
    )
    back = forward._replace(tail=forward.head, head=forward.tail)
    if direction == "back" or (direction == "both" and at_head == "none"):
        return [back]
    # Any other tail than the head's, such as a dot, is an ornament.
    if direction == "both" and label and at_tail == at_head:
        return [forward, back]
    return [forward]
