"""Decide from the whole diagram whether it is a DFA, a Moore machine or a Mealy machine."""

from probe.errors import ProbeError
from probe.formats.dot import states
from probe.formats.dot.edges import is_mealy_machine, share_with_outputs
from probe.formats.dot.start import Diagram
from probe.formats.transitions import KINDS, MachineKind

ACCEPTING_OUTPUTS = ("true", "1", "yes", "accept", "+")
REJECTING_OUTPUTS = ("false", "0", "no", "reject", "-")
SIGNS: dict[MachineKind, str] = {
    "dfa": "some states are marked as accepting",
    "moore": "the labels of states have outputs",
    "mealy": "the labels of edges have outputs",
}


def kind_of(diagram: Diagram) -> MachineKind:
    fitting = _by_states(diagram)
    if is_mealy_machine(diagram):
        fitting.append("mealy")
    if len(fitting) > 1:
        readings = ", or ".join(f"{KINDS[kind]}, as {SIGNS[kind]}" for kind in fitting)
        flags = " or ".join(f"--kind {kind}" for kind in fitting)
        raise ProbeError(f"this could be {readings}. Say which with {flags}.")
    return fitting[0] if fitting else _by_weaker_signs(diagram)


def _by_states(diagram: Diagram) -> list[MachineKind]:
    """The kinds that the states' marks and labels clearly fit."""
    by_bar = _outputs_throughout(diagram, states.BAR)
    if states.labels_are_sets_of_states(diagram):
        by_bar = {}
    outputs = by_bar or _outputs_throughout(diagram, states.SLASH)
    if not diagram.accepting:
        return ["moore"] if outputs else []
    if not outputs or _only_weights_of_final_states(diagram, outputs):
        return ["dfa"]
    if _outputs_repeat_the_marks(diagram, outputs):
        return ["moore" if by_bar else "dfa"]
    # A double circle among records is an ornament.
    if by_bar and any("record" in node.shape for node in diagram.states.values()):
        return ["moore"]
    return ["dfa", "moore"]


def _by_weaker_signs(diagram: Diagram) -> MachineKind:
    """A second line, or a label on some states only, may as well be a remark."""
    share = share_with_outputs(diagram)
    has_outputs = any(states.after_names(diagram).values()) or states.labels_are_outputs(diagram)
    if share > (0.5 if has_outputs else 0):
        return "mealy"  # a faulty one, whose reader will name the fault
    if has_outputs:
        return "moore"
    raise ProbeError(
        "the machine has no outputs. Mark accepting states with shape=doublecircle, or label "
        'states "name|output", or edges "input/output". If the states\' labels are their outputs, '
        "give --kind moore."
    )


def _outputs_throughout(diagram: Diagram, separator: str) -> dict[str, str]:
    """The states' outputs, if all have `separator` but perhaps the start, which needs no answer."""
    labels = {name: node.label for name, node in diagram.states.items()}
    outputs = {name: states.after(separator, label) for name, label in labels.items()}
    silent = [name for name in labels if not outputs[name] and name != diagram.start]
    if not all(labels[name].rstrip(" }").endswith("|") for name in silent):
        return {}
    return {name: output for name, output in outputs.items() if output}


def _outputs_repeat_the_marks(diagram: Diagram, outputs: dict[str, str]) -> bool:
    accepting = diagram.accepting
    return all(
        output.lower() in (ACCEPTING_OUTPUTS if name in accepting else REJECTING_OUTPUTS)
        for name, output in outputs.items()
    )


def _only_weights_of_final_states(diagram: Diagram, outputs: dict[str, str]) -> bool:
    """As OpenFst draws them: `1/0.5`."""
    is_bold = "bold" in diagram.states[diagram.start].style
    return is_bold and outputs.keys() <= diagram.accepting
