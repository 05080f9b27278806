"""FlexFringe's machines, whose states are labelled with counts: `2 #14 fin: 0:5 , path: …`."""

import re

from probe.errors import ProbeError, listing
from probe.formats.dot.labels import lines_of, unescaped
from probe.formats.dot.start import Diagram
from probe.formats.transitions import ListedMachine, Transition

NUMBER_AND_SIZE = re.compile(r"-?\d+[\s:]*#\d+")
ENDINGS = re.compile(r"\bfin:(.*?)(?:\bpath:|$)", re.DOTALL)
CLASS_AND_COUNT = re.compile(r"([^\s,:]+):(\d+)")


def wrote(diagram: Diagram) -> bool:
    labels = [node.label for node in diagram.states.values()]
    counted = [label for label in labels if NUMBER_AND_SIZE.match(label) or ENDINGS.search(label)]
    if len(counted) < len(labels) / 2:
        return False
    return not diagram.accepting or any(map(ENDINGS.search, labels))


def listed(diagram: Diagram) -> ListedMachine:
    """A state's output is the class of the examples that end in it."""
    outputs = {name: _class(name, node.label) for name, node in diagram.states.items()}
    if not any(outputs.values()):
        raise ProbeError(
            "the states are labelled with FlexFringe's counts, and none has a class after `fin:`."
        )
    transitions = [Transition(edge.tail, edge.head, _input(edge.label)) for edge in diagram.edges]
    return ListedMachine("moore", diagram.start, transitions, state_outputs=outputs)


def _input(label: str) -> str:
    """Below it stand more counts."""
    lines = lines_of(label)
    return unescaped(lines[0]) if lines else ""


def _class(state: str, label: str) -> str | None:
    endings = ENDINGS.search(" ".join(lines_of(label)))
    counts = CLASS_AND_COUNT.findall(endings[1]) if endings else []
    classes = [name for name, count in counts if count.strip("0")]
    if len(classes) > 1:
        raise ProbeError(
            f"examples of several classes ({listing(classes)}) end in state {state}, so the "
            "machine gives no one answer there."
        )
    return classes[0] if classes else None
