"""OpenFst's drawings, whose edges are labelled `INPUT[:OUTPUT][/WEIGHT]`."""

import re

from probe.formats.att import WEIGHT, acceptor_or_transducer
from probe.formats.dot.edges import transitions_without_outputs
from probe.formats.dot.labels import unescaped
from probe.formats.dot.start import Diagram
from probe.formats.transitions import ListedMachine, MachineKind, Transition

WEIGHTED = re.compile(rf"(?<=.)/{WEIGHT}$", re.IGNORECASE)
BOTH_SIDES = re.compile(r"(.+?):(.+)")


def wrote(diagram: Diagram) -> bool:
    """It leaves out a weight of zero. A number on every edge may as well be a Mealy machine's."""
    if not (diagram.starts_by_boldness and diagram.accepting):
        return False
    labels = [edge.label for edge in diagram.edges]
    weighted = sum(bool(WEIGHTED.search(label)) for label in labels)
    return all(map(BOTH_SIDES.fullmatch, labels)) or 0 < weighted < len(labels)


def listed(diagram: Diagram, kind: MachineKind | None) -> ListedMachine:
    found = transitions_without_outputs(diagram.edges)
    arcs = [each._replace(input=unescaped(WEIGHTED.sub("", each.input))) for each in found]
    if all(BOTH_SIDES.fullmatch(arc.input) for arc in arcs):
        arcs = [Transition(arc.tail, arc.head, *_sides(arc.input)) for arc in arcs]
    kind = acceptor_or_transducer(arcs, diagram.accepting, kind)
    return ListedMachine(kind, diagram.start, arcs, diagram.accepting)


def _sides(label: str) -> tuple[str, str]:
    """An acceptor is drawn as `a:a`, and its `a` may itself hold a colon."""
    half = label[: len(label) // 2]
    if label == f"{half}:{half}":
        return half, half
    colon = label.index(":", 1)
    return label[:colon], label[colon + 1 :]
