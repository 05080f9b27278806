"""Networks that decide a language whose need of memory is known, with and without a fault."""

import numpy as np
import stores
from stores import LANGUAGES

import probe
from known.drawing import Trial, one_of, seed_from, some_shape, some_task
from probe import testing

SLIPS = 0.02


def trial(rng: np.random.Generator) -> Trial:
    case = one_of(["exact", "exact", "slips", "gives out", "random", "compiled"], rng)
    with_store = [name for name, known in LANGUAGES.items() if known.push]
    name = one_of(with_store if case == "gives out" else list(LANGUAGES), rng)
    known, limit = LANGUAGES[name], int(rng.integers(15, 25))
    kind, roles = known.kind, (set(known.push), set(known.pop))
    if case == "compiled":
        run, name = testing.network(some_task(rng), **some_shape(rng)), "a random machine"
        kind, roles = "finite", (set(), set())
    elif case == "random":
        run, kind = stores.answering(name, stores.at_random), "unexplained"
    elif case == "slips":
        run = stores.answering(name, stores.with_slips(known.accepts, SLIPS, seed_from(rng)))
    else:
        run = stores.answering(name, stores.giving_out(known, limit) if case != "exact" else None)
    result = probe.analyze("memory", run, seed=seed_from(rng), max_depth=30)
    (found,), detail = result.runs, f"{name}, {case}. {result.findings[0]}"
    if found["kind"] == "unexplained":
        return Trial(
            kind, "unexplained", "right" if kind == "unexplained" else "cannot tell", detail
        )

    said = set(found["push"]), set(found["pop"])
    # Where the count may be negative, which way it runs is a matter of naming.
    is_right = found["kind"] == kind and said in (roles, roles[::-1])
    if witness := found["witness"]:
        is_right &= run.predict(witness["input"]) == [witness["network"]] != [witness["automaton"]]
    if case == "gives out":
        is_right &= found["fails_at_depth"] == limit + 1
    elif case != "slips":
        is_right &= witness is None
    return Trial(kind, found["kind"], "right" if is_right else "false", detail)
