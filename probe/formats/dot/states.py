"""The outputs that the labels of states may hold."""

import re

from probe.formats.dot.labels import LINE_BREAK, unescaped
from probe.formats.dot.start import Diagram

BAR, SLASH = r"(?<!\\)\|", "/"
Outputs = dict[str, str | None]


def state_outputs(diagram: Diagram) -> Outputs:
    """What follows each state's name; or, where no label has two parts, the whole label."""
    outputs = after_names(diagram)
    if any(outputs.values()):
        return outputs
    return {name: unescaped(node.label) or None for name, node in diagram.states.items()}


def after_names(diagram: Diagram) -> Outputs:
    return {
        name: after(BAR if re.search(BAR, node.label) else f"{SLASH}|{LINE_BREAK}", node.label)
        for name, node in diagram.states.items()
    }


def after(separator: str, label: str) -> str | None:
    if label.startswith("{") and label.endswith("}"):  # a record's fields, laid out in a column
        label = label.strip("{}")
    _, *rest = re.split(separator, label, maxsplit=1)
    return unescaped("".join(rest)) or None


def labels_are_sets_of_states(diagram: Diagram) -> bool:
    """Whether they are like `q0|q1`, which the subset construction writes."""
    labels = [node.label.strip("{}") for node in diagram.states.values() if "|" in node.label]
    names = [name.strip() for label in labels for name in label.split("|")]
    stems = {name.rstrip("0123456789") for name in names}
    return len(stems) == 1 and stems != {""} and stems.isdisjoint(names)


def labels_are_outputs(diagram: Diagram) -> bool:
    """Whether every state has a label and some share one, which names would not."""
    labels = [node.label for node in diagram.states.values()]
    return all(labels) and 1 < len(set(labels)) < len(labels)
