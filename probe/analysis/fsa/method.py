"""What `fsa` did, in sentences for a methods section."""

from probe.analysis.fsa.candidates import FITS, INPUTS_PER_STATE, SLACK
from probe.analysis.fsa.evidence import RANDOM_INPUTS
from probe.analysis.fsa.merging import TOLERANCES
from probe.analysis.fsa.options import FsaOptions
from probe.errors import listing

PROVING = (
    "Where there was none, a proof was sought: boxes of network states, each tied to a state of "
    "the machine, such that every path from the start or from a box gives the machine's answers "
    "and ends in a box. It counted only if a separate checker accepted it, allowing for float32 "
    "rounding at every step. "
)
EXTRACTION = {
    "merge": (
        "by merging states, breadth first, whose answers to a tree of continuations differ by at "
        f"most a tolerance ({listing(TOLERANCES)}), and then re-voting each transition on all "
        "inputs"
    ),
    "kmeans": "by k-means on the states, with k doubling and transitions decided by majority",
    "kv": "with AALpy's Kearns–Vazirani learner and the random W-method",
}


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
