"""A run's figures, as its JSON has them."""

from typing import Any

from probe.analysis.memory.locating import Count, share_wanting
from probe.analysis.memory.measure import MemoryMeasures, Witness
from probe.automata.dot_writer import exchange_dot
from probe.automata.moore import Moore
from probe.automata.store import StoreMachine
from probe.automata.store_writer import as_labelled
from probe.results.parts import Attachment
from probe.tasks.grammar import spell


def summary(found: MemoryMeasures) -> dict[str, Any]:
    chosen, witness, depths = found.chosen, found.witness, found.depths
    store = chosen.store if chosen else None
    return {
        "kind": found.kind,
        "push": list(store.push) if store else [],
        "pop": list(store.pop) if store else [],
        "has_store": store is not None,
        "mark": store and store.mark,
        "states": chosen and chosen.states,
        "fails_at_depth": witness and witness.depth,
        "witness": witness and _witness_summary(witness),
        "fidelity": chosen and chosen.fidelity,
        "matches_task": found.task_error is None if found.task_inputs else None,
        "task_inputs": found.task_inputs,
        "trained_depth": depths and depths.trained,
        "follows_to_depth": depths and depths.follows_to,
        "tested_depth": depths and depths.tested,
        "finite_states": depths and depths.finite_states,
        "dot": found.machine and Attachment("machine.dot", exchange_dot(_drawable(found.machine))),
        "count": found.count and _count_summary(found.count),
        "not_tested": found.count.not_edited if found.count else found.not_located,
    }


def _drawable(machine: Moore | StoreMachine) -> Moore:
    return machine if isinstance(machine, Moore) else as_labelled(machine)


def _witness_summary(witness: Witness) -> dict[str, Any]:
    return {
        "input": " ".join(spell(witness.moves)),
        "length": len(witness.moves),
        "depth": witness.depth,
        "network": witness.network,
        "automaton": witness.machine,
        "task": witness.task,
        "right": witness.right,
    }


def _count_summary(count: Count) -> dict[str, Any]:
    edits = count.edits
    return {
        "sites": list(count.sites),
        "units": list(count.units),
        "explained": count.explained,
        "untrained": count.untrained,
        "used": edits and edits.is_used,
        "trials": edits and len(edits.added),
        "one_more": edits and share_wanting(edits.added),
        "one_fewer": edits and share_wanting(edits.subtracted, -1),
        "control": edits and share_wanting(edits.control),
        "best_control": edits and max(map(share_wanting, edits.controls)),
        "units_alone": share_wanting(edits.in_units) if edits and count.units else None,
    }
