"""Read a DFA, Moore or Mealy machine from DOT, as people and the field's tools write it."""

from probe.errors import ProbeError
from probe.formats.dot import flexfringe, openfst
from probe.formats.dot.edges import transitions_of
from probe.formats.dot.graph import is_dot, parse_graph
from probe.formats.dot.kind import kind_of
from probe.formats.dot.shorthands import check_labels
from probe.formats.dot.start import diagram_of
from probe.formats.dot.states import state_outputs
from probe.formats.transitions import ListedMachine, MachineFile, MachineKind

__all__ = ["is_dot", "parse_dot"]


def parse_dot(text: str, kind: MachineKind | None = None) -> MachineFile:
    diagram = diagram_of(*parse_graph(text))
    if kind in (None, "moore") and flexfringe.wrote(diagram):
        return flexfringe.listed(diagram).built()
    if kind != "moore" and openfst.wrote(diagram):
        return openfst.listed(diagram, kind).built()
    kind = kind or kind_of(diagram)
    outputs = state_outputs(diagram) if kind == "moore" else {}
    if kind == "moore" and not any(outputs.values()):
        raise ProbeError('no state has an output. Label states "name|output".')
    if kind == "dfa" and not diagram.accepting:
        raise ProbeError("no state accepts. Mark those that do with shape=doublecircle.")
    transitions = transitions_of(diagram, kind)
    check_labels(transitions)
    return ListedMachine(kind, diagram.start, transitions, diagram.accepting, outputs).built()
