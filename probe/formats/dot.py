"""Read a DFA, Moore or Mealy machine from DOT, as AALpy, LearnLib and people write it."""

import html
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from probe.automata.graphviz import bindings, complaints
from probe.automata.moore import Moore, TooManyStates
from probe.errors import ProbeError, listing
from probe.formats.text import read_text

MAX_BYTES = 5_000_000
MAX_STATES = 2_000
MAX_INPUTS = 200
REJECT, ACCEPT = "False", "True"

QUOTED = r'"(?:[^"\\]|\\.)*+"'
LINE_BREAK = r"\\[nlr]|\n"


class Edge(NamedTuple):
    tail: str
    head: str
    label: str


class DotMachine(NamedTuple):
    machine: Moore
    inputs: list[str]
    """In the order in which the file has them."""
    outputs: list[str]
    """All that the file names, even those that no input reaches."""


def read_dot(path: Path) -> DotMachine:
    text = read_text(path, MAX_BYTES)
    try:
        return parse_dot(text)
    except ProbeError as error:
        raise ProbeError(f"{path}: {error}") from error


def parse_dot(text: str) -> DotMachine:
    text = re.sub(rf"({QUOTED})|//[^\n]*|/\*.*?\*/|^#[^\n]*", _uncommented, text, flags=re.S | re.M)
    nodes, edges = _graph(text)
    start, edges = _start(nodes, edges)
    if not edges:
        raise ProbeError("the machine has no transitions.")
    states = dict.fromkeys([start, *(name for edge in edges for name in edge[:2])])
    accepting = {name for name in states if _is_accepting(nodes[name])}
    outputs = {name: _output(nodes[name].get("label", ""), bool(accepting)) for name in states}
    is_moore = any(outputs.values())
    is_mealy = not is_moore and not accepting and any("/" in edge.label for edge in edges)
    if not (is_moore or is_mealy or accepting):
        raise ProbeError(
            "the machine has no outputs. Mark accepting states with shape=doublecircle, or "
            'label states "name|output", or edges "input/output".'
        )
    rows: dict[str, dict[str, tuple[str, str | None]]] = {name: {} for name in states}
    for edge in edges:
        for move, output in _labels(edge, is_mealy):
            if not is_mealy:
                output = (
                    outputs[edge.head] if is_moore else [REJECT, ACCEPT][edge.head in accepting]
                )
            if rows[edge.tail].setdefault(move, (edge.head, output)) != (edge.head, output):
                raise ProbeError(
                    f"the machine is nondeterministic: state {edge.tail} has two transitions on "
                    f"{move!r}. Determinise it first."
                )
    inputs = list(dict.fromkeys(move for edge in edges for move, _ in _labels(edge, is_mealy)))
    if len(inputs) > MAX_INPUTS:
        raise ProbeError(f"the machine has {len(inputs):,} inputs; the limit is {MAX_INPUTS}.")
    first = outputs[start] if is_moore else None
    if not (is_moore or is_mealy):  # by convention, a DFA rejects where it has no transition
        first = [REJECT, ACCEPT][start in accepting]
        rows = {name: dict.fromkeys(inputs, ("", REJECT)) | row for name, row in rows.items()}
        rows[""] = dict.fromkeys(inputs, ("", REJECT))
    try:
        machine = Moore.explore((start, first), lambda s: rows[s[0]], lambda s: s[1], MAX_STATES)
    except TooManyStates:
        raise ProbeError(
            f"as a Moore machine it has over {MAX_STATES:,} states, the limit."
        ) from None
    if not machine.answers:
        raise ProbeError(f"no input leads from the start state, {start}, to an output.")
    named = {first, *(output for row in rows.values() for _, output in row.values())}
    named |= set(outputs.values())
    return DotMachine(machine, inputs, sorted(filter(None, named)))


def _graph(text: str) -> tuple[dict[str, dict[str, str]], list[Edge]]:
    """Each node's attributes, and the edges in the file's order."""
    pygraphviz = bindings()
    if not re.match(r"\s*(strict\s+)?digraph\b", text, re.I):
        raise ProbeError("this is not a directed graph in DOT, which begins with `digraph`.")
    # Graphviz keeps neither the order of edges nor which labels were HTML, so both go in as text.
    text = re.sub(rf"({QUOTED})|(?<==)\s*<((?:[^<>]|<[^<>]*>)*+)>", _plain_label, text)
    text = re.sub(rf"{QUOTED}|\blabel(?=\s*=)", _numbered_label, text)
    text = re.sub(r"^\s*strict\b", "", text, flags=re.I)  # it would drop parallel edges
    bare = re.sub(QUOTED, "", text)
    if '"' in bare or "<" in bare or "/*" in bare or not re.search(r"}[\s;]*$", bare):
        raise ProbeError("this is not valid DOT: a quote, comment or brace is left open.")
    if len(re.findall(r"\bdigraph\b", bare, re.I)) > 1:
        raise ProbeError("the file holds more than one graph. Keep one.")
    with complaints() as said:
        try:
            graph = pygraphviz.AGraph(string=text[: text.rindex("}") + 1])
        except (pygraphviz.DotError, ValueError) as error:
            found = re.search(r"syntax error.*", said())
            cause = found[0].replace("probe_place", "label") if found else "it cannot be parsed"
            raise ProbeError(f"this is not valid DOT: {cause}.") from error
    if len(graph) > MAX_STATES + 1:
        raise ProbeError(f"the machine has {len(graph):,} states; the limit is {MAX_STATES:,}.")
    keys = ("label", "shape", "peripheries", "initial")
    nodes = {str(node): {key: node.attr.get(key) or "" for key in keys} for node in graph}
    ordered = sorted(graph.edges(), key=lambda edge: int(edge.attr.get("probe_place") or 0))
    return nodes, [
        Edge(str(edge[0]), str(edge[1]), (edge.attr.get("label") or "").strip()) for edge in ordered
    ]


def _uncommented(found: re.Match[str]) -> str:
    return found[1] or "\n" * found[0].count("\n")


def _numbered_label(found: re.Match[str]) -> str:
    return f"probe_place={found.start()} label" if found[0] == "label" else found[0]


def _plain_label(found: re.Match[str]) -> str:
    """LearnLib's HTML labels put inputs, separated by bars, above the output."""
    if found[1]:
        return found[1]
    lines = [re.sub("<[^<>]*>", "", line) for line in re.split(r"(?i)<br\s*/?>", found[2])]
    lines[0] = lines[0].replace("|", ",") if len(lines) > 1 else lines[0]
    return '"' + "/".join(lines).replace('"', "&quot;").replace("\\", "&#92;") + '"'


def _start(nodes: Mapping[str, Any], edges: list[Edge]) -> tuple[str, list[Edge]]:
    """The start state is the one that an arrow enters from a node that is no state."""
    real = {edge.head for edge in edges} | {
        edge.tail
        for edge in edges
        if edge.label
        and not edge.tail.startswith("__start")
        and nodes[edge.tail]["shape"] not in ("none", "point")
    }
    starts = {edge.head for edge in edges if edge.tail not in real}
    starts |= {name for name, node in nodes.items() if node["initial"].lower() == "true"}
    if not starts:
        raise ProbeError(
            "the machine has no start state. Mark it with an edge `__start0 -> STATE`."
        )
    if len(starts) > 1:
        raise ProbeError(f"the machine has several start states ({listing(sorted(starts))}).")
    return starts.pop(), [edge for edge in edges if edge.tail in real]


def _is_accepting(node: Mapping[str, str]) -> bool:
    return node["shape"].lower().startswith("double") or node["peripheries"] == "2"


def _output(label: str, may_be_dfa: bool) -> str | None:
    separator = r"\|" if "|" in label or may_be_dfa else f"/|{LINE_BREAK}"
    _, *output = re.split(separator, label.strip().strip("{}"), maxsplit=1)
    return _text(output[0]) or None if output else None


def _labels(edge: Edge, is_mealy: bool) -> list[tuple[str, str | None]]:
    """The inputs on an edge, each with its output if the machine is a Mealy machine."""
    pairs: list[tuple[str, str | None]] = []
    for line in filter(str.strip, re.split(LINE_BREAK, edge.label)):
        several = not is_mealy or all("/" in item for item in _items(line))
        for item in _items(line) if several else [line]:
            inputs, _, output = item.partition("/") if is_mealy else (item, "", "")
            pairs += [(_text(move), _text(output) or None) for move in _items(inputs)]
    where = f"the edge from {edge.tail} to {edge.head}"
    if not pairs or any(move in ("", "ε") for move, _ in pairs):
        raise ProbeError(f"{where} has no input, so the machine is not deterministic.")
    if is_mealy and any(output is None for _, output in pairs):
        raise ProbeError(f'{where} has no output, though others are labelled "input/output".')
    return pairs


def _items(text: str) -> list[str]:
    """Split at commas, except in brackets and where the comma itself is the input."""
    items = re.split(r",(?![^()]*\))" if re.search(r"\w\(", text) else ",", text)
    return items if all(item.strip() for item in items) else [text]


def _text(label: str) -> str:
    unescaped = re.sub(r"\\([\\|{}<> ])", r"\1", label)
    return " ".join(re.sub(r"&#?\w+;", lambda found: html.unescape(found[0]), unescaped).split())
