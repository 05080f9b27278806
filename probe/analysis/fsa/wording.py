"""The verdict in sentences that claim no more than was shown."""

from collections import Counter
from collections.abc import Sequence

from probe.analysis.fsa.candidates import FITS, INPUTS_PER_STATE, SLACK
from probe.analysis.fsa.evidence import RANDOM_INPUTS
from probe.analysis.fsa.measure import DECAYED, Fsa
from probe.analysis.fsa.merging import TOLERANCES
from probe.analysis.fsa.next_token import views as next_token
from probe.analysis.fsa.options import FsaOptions
from probe.automata.moore import Moves
from probe.errors import listing
from probe.proofs.verification import NO_TRUE_MACHINE, OTHER_INPUTS, WEIGHTS_ALONE, first_error
from probe.results.statistics import Estimate, counted, with_article

LONGEST_QUOTED = 12
AT_TRAINED_LENGTHS = " No input was longer than those that it trained on."
NOT_PROVED = " It is not proved for every length, which is no evidence of a fault: {}."
PROVING = (
    "Where there was none, a proof was sought: boxes of network states, each tied to a state of "
    "the machine, such that every path from the start or from a box gives the machine's answers "
    "and ends in a box. It counted only if a separate checker accepted it, allowing for float32 "
    "rounding at every step. "
)
POINTERS = {
    "drifts": "`probe analyze dynamics` asks why it drifts.",
    "not-found": "`probe analyze memory` asks whether it counts, or keeps a stack.",
}

EXTRACTION = {
    "merge": (
        "by merging states, breadth first, whose answers to a tree of continuations differ by at "
        f"most a tolerance ({listing(TOLERANCES)}), and then re-voting each transition on all "
        "inputs"
    ),
    "kmeans": "by k-means on the states, with k doubling and transitions decided by majority",
    "kv": "with AALpy's Kearns–Vazirani learner and the random W-method",
}


def finding(found: Fsa) -> str:
    others = [
        f"{each.method}: {each.verdict}"
        + (f", {counted(len(each.machine), 'state')}" if each.machine else "")
        for each in found.outcomes[1:]
    ]
    sentences = [_verdict(found)]
    if found.outcome.took_suggestion:
        sentences.append(
            "The first machine was mended with inputs that the task's suggested; every answer "
            "came from the network."
        )
    if others:
        sentences.append(f"By other methods, {'; '.join(others)}.")
    if allowing := found.allowing:
        sentences.append(next_token.sentence(allowing.threshold, allowing.judges_first_word))
    if pointer := POINTERS.get(found.outcome.verdict):
        sentences.append(pointer)
    return " ".join(sentences)


def _verdict(found: Fsa) -> str:
    outcome = found.outcome
    if found.machine is None:
        caveat = (
            " This does not prove that there is none." if outcome.verdict == "not-found" else ""
        )
        opening = "No machine found" if caveat else "Inconclusive"
        return f"{opening}: {outcome.reason}.{caveat}"
    if found.proved:
        limit = f" {WEIGHTS_ALONE}" if found.imported else ""
        return f"{_proved(found)}{limit} `probe verify` checks the certificate."
    if not outcome.witness:
        return (
            f"Holds: the network follows {_machine(found)}, and a search up to "
            f"{found.bounds['max_length']} moves found no input on which it leaves it."
            + ("" if found.sees_past_training else AT_TRAINED_LENGTHS)
            + (f" Both are wrong on {_quoted(found.shared_error)}." if found.shared_error else "")
            + (NOT_PROVED.format(found.proof.reason) if found.proof else "")
        )
    if (further := found.further) and not found.generalises and not found.trivial:
        fails_too = further.with_task is not None and not further.is_clear(further.with_task)
        return (
            f"Drifts at once: the network fits {_machine(found)} at the lengths it was "
            f"trained on{', as a lookup table would' if fails_too else ''}, but just past them "
            f"the two agree on {further.with_machine:.0%} of inputs, averaged over the answers. "
            f"This is no evidence that it learned the machine. {_witness(found)}"
        )
    decay = ""
    if found.decay_length is not None:
        decay = (
            f" On fresh inputs they first agree on under {DECAYED:.0%} at length "
            f"{found.decay_length}."
        )
    elif further:
        decay = (
            f" Just past the trained lengths they agree on {further.with_machine:.0%} of inputs, "
            "averaged over the answers."
        )
    is_led_off = found.witness_target == found.witness_steps[-1]["automaton"]
    leaves = "it can be led off it" if is_led_off else "the two do not always agree"
    return (
        f"Drifts: at the trained lengths the network follows {_machine(found)}, but {leaves}. "
        f"{_witness(found)}{decay}"
    )


def _proved(found: Fsa) -> str:
    """That it follows a machine must never read as its being right."""
    assert found.machine is not None
    claim = "on every input of the task's grammar, however long, the network follows"
    if error := found.shared_error or first_error(found.machine, found.truth):
        wrong = f"Both are wrong on {_quoted(error)}."
        return f"Proved, but not right: {claim} {_machine(found)}. {wrong}"
    if found.matches(found.outcome):
        return f"Proved: {claim} {_machine(found)}, and so is always right."
    if found.truth is None:
        return f"Proved: {claim} {_machine(found)}. {NO_TRUE_MACHINE}"
    return f"Proved: {claim} {with_article(f'{len(found.machine)}-state machine')}. {OTHER_INPUTS}"


def _witness(found: Fsa) -> str:
    """With which of the two is wrong."""
    last, target = found.witness_steps[-1], found.witness_target
    where = _quoted(found.outcome.witness or ())
    blame = {
        last["automaton"]: "the network is wrong",
        last["network"]: "the network is right, so the machine is only an approximation",
        None: "the task's answer is not known",
    }.get(target, f"both are wrong, as the answer is {target}")
    return (
        f"On {where} the network says {last['network']} and the machine says {last['automaton']}: "
        f"{blame}."
    )


def _quoted(moves: Moves) -> str:
    if len(moves) > LONGEST_QUOTED:
        return f"an input of {len(moves)} moves"
    return f"“{' '.join(moves)}”"


def _machine(found: Fsa) -> str:
    assert found.machine is not None
    matches, size = found.matches(found.outcome), f"{len(found.machine)}-state machine"
    if found.trivial:
        what = f"looks only at the last {counted(found.memory or 1, 'move').removeprefix('1 ')}"
        if found.trivial == "constant":
            what = f"always answers {found.machine.answers[0]}"
        task = {True: " (the task needs no more)", False: " and does not solve the task", None: ""}
        return f"a trivial {size} that {what}{task[matches]}"
    if matches is None:
        return with_article(size)
    return f"the task's own {size}" if matches else f"{with_article(size)} that is not the task's"


def headline(runs: Sequence[Fsa]) -> str:
    verdicts = Counter(found.outcome.verdict for found in runs)
    sentences = [f"Verdicts: {listing(f'{name} in {n}' for name, n in verdicts.most_common())}."]
    if any(found.truth for found in runs):
        solving = [found for found in runs if found.solves_task]
        reach = Estimate.of_scores(found.at_next_length("network_machine") for found in solving)
        past = f"; one move past the trained lengths, they agree with it on {reach}"
        past = past if any(found.sees_past_training for found in solving) else ""
        sentences.insert(
            0, f"{len(solving)} of {len(runs)} networks learned the task's machine{past}."
        )
    if proved := [found for found in runs if found.proved]:
        right = sum(bool(found.matches(found.outcome)) for found in proved)
        sentences.append(
            f"In {len(proved)} the machine is proved for every length, and in {right} of those it "
            "is known to be the task's."
        )
        if any(found.imported for found in proved):
            sentences.append("A proof is of the weights, and not of any code that they came with.")
    if fitted := sum(bool(f.matches(f.outcome)) and not f.generalises for f in runs):
        sentences.append(f"{fitted} fit it at the trained lengths, but not just past them.")
    if strays := sum(bool(f.allowing and f.allowing.allows_other_words) for f in runs):
        sentences.append(f"{strays} also allow tokens that are not the task's.")
    if trivial := sum(bool(found.trivial) for found in runs):
        sentences.append(f"The machine is trivial in {trivial}.")
    if levels := [found.allowing.threshold.probability for found in runs if found.allowing]:
        shown = listing(f"{level:g}" for level in levels)
        sentences.append(f"Tokens count as allowed over probabilities of {shown}.")
    return " ".join(sentences)


def method(options: FsaOptions) -> str:
    first, *others = options.methods
    compared = (
        " For comparison, machines were also extracted "
        f"{' and '.join(EXTRACTION[m] for m in others)}."
    )
    return (
        f"Moore machines of at most {options.max_states} states were extracted from the network "
        f"{EXTRACTION[first]}. Inputs were moves within the task's grammar (for a data set, the "
        "word pairs that occur in it), and the true machine played no part in that. Fidelity is "
        f"agreement with the network on {RANDOM_INPUTS:,} random inputs of the trained lengths "
        "(for a language model, prefixes of its strings followed by any word) and some of "
        "the run's own, averaged over the network's answer classes. Among minimised machines with "
        f"a fidelity of {FITS} or more and within {SLACK} of the best, we took the smallest, "
        f"unless a larger one got {INPUTS_PER_STATE} more inputs right for each further state. The "
        "search for a witness used every input in the run's data, fresh inputs up to twice the "
        "trained length, inputs on which the machine differs from the task's, a search that covers "
        "the network's states, the machine's short loops repeated, long runs of one move and then "
        f"another, and every prefix of {options.walks:,} random inputs, up to {options.max_length} "
        f"moves or any lower limit of the model's (seed {options.seed}). Unless the machine was "
        "the task's own, disagreements were first used to learn the network's exact machine "
        "(Angluin's L*), which was taken if it was small and survived the search. A "
        "witness was shortened, and confirmed by a plain forward pass. Finding none does not prove "
        "that network and machine are equivalent. "
        f"{PROVING if options.proof_budget else ''}"
        f"The machine was compared with the task's exactly.{compared if others else ''}"
    )
