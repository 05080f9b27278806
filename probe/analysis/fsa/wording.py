"""One run's verdict, in sentences that claim no more than was shown."""

from probe.analysis.fsa.agreement import Further
from probe.analysis.fsa.measure import DECAYED, Fsa
from probe.analysis.fsa.next_token import views as next_token
from probe.analysis.fsa.verdict import Examination
from probe.automata.moore import Moore, Moves
from probe.proofs.verification import NO_TRUE_MACHINE, OTHER_INPUTS, WEIGHTS_ALONE
from probe.results.rounding import percent
from probe.results.wording import with_article

LONGEST_QUOTED = 12
NOT_PROVED = "It is not proved for every length, which is no evidence of a fault: {}."
POINTERS = {
    "drifts": "`probe analyze dynamics` asks why it drifts.",
    "not-found": "`probe analyze memory` asks whether it counts, or keeps a stack.",
}
BY_ANOTHER_METHOD = {
    "holds": "finds {}, and no input on which the network leaves it",
    "drifts": "finds {}, which the network leaves on some input",
    "not-found": "finds no machine",
    "inconclusive": "cannot tell",
}
TERMS = {
    "holds": "a small machine fits the network, and a search found no input on which they differ",
    "drifts": "a small machine fits the network, but they differ on some input, the witness",
    "not-found": "no small machine was found that gives the network's answers",
    "inconclusive": "the analysis cannot tell whether a machine fits",
    "Proved": "shown to follow its machine at every length",
    "States": "how many its machine has",
    "Matches task": "its machine is the task's",
    "Solves task": "it also mostly keeps to that machine just past the trained lengths",
    "constant": "the machine gives one answer to every input",
    "suffix": "the last few moves decide the machine's answer",
    "Fidelity": "how often network and machine agree at the trained lengths",
    "One move further": "how often they agree on inputs one move longer than any in training",
    "Witness length": "in moves, which are words or groups of words that go together",
}


def finding(found: Fsa) -> str:
    sentences = [_verdict(found)]
    if found.outcome.took_suggestion:
        sentences.append(
            "The first machine was mended with inputs that the task's suggested; every answer "
            "came from the network."
        )
    sentences += map(_by_another_method, found.outcomes[1:])
    if allowing := found.allowing:
        sentences.append(next_token.sentence(allowing.threshold, allowing.judges_first_word))
    if pointer := POINTERS.get(found.outcome.verdict):
        sentences.append(pointer)
    return " ".join(sentences)


def _by_another_method(other: Examination) -> str:
    machine = _sized(other.machine) if other.machine else ""
    return f"The {other.method} method {BY_ANOTHER_METHOD[other.verdict].format(machine)}."


def _verdict(found: Fsa) -> str:
    outcome = found.outcome
    if outcome.verdict == "not-found":
        return f"No machine found: {outcome.reason}. This does not prove that there is none."
    if outcome.verdict == "inconclusive":
        return f"Inconclusive: {outcome.reason}."
    if found.proved:
        limit = f" {WEIGHTS_ALONE}" if found.imported else ""
        return f"{_proved(found)}{limit} `probe verify` checks the certificate."
    if outcome.verdict == "holds":
        return _holds(found)
    if found.further and not found.generalises and not found.trivial:
        return _drifts_at_once(found, found.further)
    return _drifts(found)


def _holds(found: Fsa) -> str:
    sentences = [
        f"Holds: the network follows {_machine(found)}, and a search up to "
        f"{found.bounds['max_length']} moves found no input on which it leaves it."
    ]
    if not found.sees_past_training:
        sentences.append("No input was longer than those that it trained on.")
    if found.shared_error:
        sentences.append(f"Both are wrong on {quoted(found.shared_error)}.")
    if found.proof:
        sentences.append(NOT_PROVED.format(found.proof.reason))
    return " ".join(sentences)


def _drifts_at_once(found: Fsa, further: Further) -> str:
    fails_too = further.with_task is not None and not further.is_clear(further.with_task)
    return (
        f"Drifts at once: the network fits {_machine(found)} at the lengths it was trained "
        f"on{', as a lookup table would' if fails_too else ''}, but just past them the two agree "
        f"on {percent(further.with_machine)} of inputs, averaged over the answers. This is no "
        f"evidence that it learned the machine. On {disagreement(found)}"
    )


def _drifts(found: Fsa) -> str:
    decay = ""
    if found.decay_length is not None:
        decay = (
            f" On fresh inputs they first agree on under {percent(DECAYED)} at length "
            f"{found.decay_length}."
        )
    elif found.further:
        decay = (
            f" Just past the trained lengths they agree on {percent(found.further.with_machine)} "
            "of inputs, averaged over the answers."
        )
    is_led_off = found.witness_target == found.witness_steps[-1]["automaton"]
    leaves = "it can be led off it" if is_led_off else "the two do not always agree"
    assert found.outcome.chosen is not None
    slips_early = found.outcome.chosen.misfits or len(found.witness_steps) <= found.trained
    follows = "mostly follows" if slips_early else "follows"
    return (
        f"Drifts: at the trained lengths the network {follows} {_machine(found)}, but {leaves}. "
        f"On {disagreement(found)}{decay}"
    )


def _proved(found: Fsa) -> str:
    """That it follows a machine must never read as its being right."""
    assert found.machine is not None
    claim = "on every input of the task's grammar, however long, the network follows"
    if error := found.wrong_on:
        wrong = f"Both are wrong on {quoted(error)}."
        return f"Proved, but not right: {claim} {_machine(found)}. {wrong}"
    if found.matches_task:
        return f"Proved: {claim} {_machine(found)}, and so is always right."
    if found.truth is None:
        return f"Proved: {claim} {_machine(found)}. {NO_TRUE_MACHINE}"
    return f"Proved: {claim} {_sized(found.machine)}. {OTHER_INPUTS}"


def disagreement(found: Fsa) -> str:
    """The witness, the two answers to it, and which is wrong."""
    last, target = found.witness_steps[-1], found.witness_target
    blame = {
        last["automaton"]: "the network is wrong",
        last["network"]: "the network is right, so the machine is only an approximation",
        None: "the task's answer is not known",
    }.get(target, f"both are wrong, as the answer is {target}")
    return (
        f"{quoted(found.outcome.witness or ())} the network says {last['network']} and the machine "
        f"says {last['automaton']}: {blame}."
    )


def quoted(moves: Moves) -> str:
    if len(moves) > LONGEST_QUOTED:
        return f"an input of {len(moves)} moves"
    return f"“{' '.join(moves)}”"


def _machine(found: Fsa) -> str:
    assert found.machine is not None
    size = f"{len(found.machine)}-state machine"
    if found.trivial:
        task = {True: " (the task needs no more)", False: " and does not solve the task", None: ""}
        what = _triviality(found, found.machine)
        return f"a trivial {size} that {what}{task[found.matches_task]}"
    if found.matches_task:
        return f"the task's own {size}"
    return _sized(found.machine) + ("" if found.truth is None else " that is not the task's")


def _triviality(found: Fsa, machine: Moore) -> str:
    if found.trivial == "constant":
        return f"always answers {machine.answers[0]}"
    moves = "move" if found.suffix_length == 1 else f"{found.suffix_length} moves"
    return f"looks only at the last {moves}"


def _sized(machine: Moore) -> str:
    return with_article(f"{len(machine)}-state machine")
