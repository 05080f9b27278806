"""A run's figures, as its JSON has them."""

from dataclasses import asdict
from typing import Any

from probe.analysis.dynamics.fates import Circled
from probe.analysis.dynamics.measure import Dynamics
from probe.analysis.dynamics.pairing import Departure
from probe.analysis.dynamics.resets import Cure, Reset, Resets
from probe.analysis.dynamics.roaming import TransitionErrors
from probe.analysis.dynamics.verdict import leaks_in_turn, soonest_leak


def summary(found: Dynamics) -> dict[str, Any]:
    resets, leak = found.resets, soonest_leak(found.circled)
    return {
        "verdict": found.cause.verdict,
        "witness": _witness(found.cause.witness),
        "states": len(found.machine),
        "matches_task": found.matches_task,
        "max_length": found.longest,
        "trained_length": found.trained,
        "search_length": found.search_length,
        "search_witness": _witness(found.searched),
        "fates": dict(found.fates),
        "loops": len(found.circled),
        "leaking_loops": len(leaks_in_turn(found.circled)),
        "soonest_leak": leak and _loop(leak),
        "leaks": [_loop(each) for each in loops_in_turn(found)],
        "random": _random(found),
        "transitions": [asdict(each) for each in erring_transitions(found)],
        "resets": resets and _resets(resets),
        "cure": resets and _cure(resets.cure),
    }


def loops_in_turn(found: Dynamics) -> list[Circled]:
    """Those that leak, soonest first; then those that cannot be judged; then the stable ones."""
    others = [each for each in found.circled if each.fate != "leaks"]
    return leaks_in_turn(found.circled) + sorted(others, key=lambda each: bool(each.stable))


def erring_transitions(found: Dynamics) -> list[TransitionErrors]:
    erring = [each for each in found.roamed.transitions if each.wrong]
    return sorted(erring, key=lambda each: -each.wrong / each.tried)


def _random(found: Dynamics) -> dict[str, Any]:
    roamed, control_length = found.roamed, found.control_length
    return {
        "inputs": len(roamed.walks),
        "length": roamed.length,
        "left": roamed.share_left_by(roamed.length),
        "inputs_left": len(roamed.departures),
        "first_left_at": min(roamed.lengths, default=None),
        "half_left_by": roamed.half_life,
        "control_length": control_length,
        "left_by_control_length": control_length and roamed.left_by(control_length),
    }


def _cure(cure: Cure | None) -> dict[str, Any] | None:
    if cure is None:
        return None
    controls = {"control_errors": cure.control_errors, "blind_errors": cure.blind_errors}
    return _reset(cure.reset) | controls


def _loop(circled: Circled) -> dict[str, Any]:
    return {
        "moves": list(circled.loop.moves),
        "stable": circled.stable,
        "fate": circled.fate,
        "state": circled.loop.state,
        "opening": list(circled.loop.opening),
        "rounds": circled.rounds,
        "spectral_radius": circled.radius,
        "witness": _witness(circled.departure),
    }


def _witness(departure: Departure | None) -> dict[str, Any] | None:
    if departure is None:
        return None
    return {
        "input": " ".join(departure.moves),
        "length": len(departure.moves),
        "network": departure.network,
        "automaton": departure.automaton,
        "task": departure.task,
    }


def _resets(resets: Resets) -> dict[str, Any]:
    return {
        "inputs": resets.inputs,
        "errors": resets.errors,
        "errors_with_everything": resets.errors_with_everything,
        "parts": [_reset(each) for each in resets.tried],
        "smallest": _cure(resets.smallest),
    }


def _reset(reset: Reset) -> dict[str, Any]:
    units = reset.part.units
    return {
        "part": reset.part.name,
        "units": units and list(units),
        "distance": reset.distance,
        "errors": reset.errors,
    }
