"""Networks that follow a machine, or leave it somewhere within the search's stated bounds."""

import numpy as np

import probe
from known.drawing import Trial, one_of, seed_from, some_shape, some_task
from probe import testing

MOST_STATES = 64
"""A larger machine does not count as small, by default."""


def trial(rng: np.random.Generator) -> Trial:
    task, shape = some_task(rng, most_states=12), some_shape(rng)
    truth = one_of(["exact", "another machine", "trigger", "leak", "clock"], rng)
    followed, answer = task, one_of(list(task.moore.answers), rng)
    if truth == "another machine":
        followed = _another(task, rng)
    trigger = tuple(rng.choice(task.words, rng.integers(4, 25)).tolist())
    fault = {
        "trigger": testing.Trigger(trigger, answer),
        "leak": testing.Leak(one_of(task.words, rng), int(rng.integers(20, 150)), answer),
        "clock": testing.Clock(int(rng.integers(16, 180)), answer),
    }.get(truth)
    run = testing.network(task, strategy=followed, fault=fault, **shape)
    result = probe.analyze("fsa", run, seed=seed_from(rng))
    verdict, witness = result.runs[0]["verdict"], result.runs[0]["witness"]
    if verdict == "inconclusive":
        return Trial(truth, verdict, "cannot tell", result.findings[0])

    # With a trigger the network is still a finite machine, which it is right to find.
    whole = _triggered(task, trigger, answer) if truth == "trigger" else None if fault else followed
    machine = result.machines[0]
    if verdict == "holds":
        is_right = whole is not None and machine.moore.difference(whole.moore) is None
    elif verdict == "drifts":
        said = run.predict(witness["input"])[0]
        is_confirmed = said == witness["network"] != machine(witness["input"])
        is_right = bool(fault) and is_confirmed and witness["task"] == task(witness["input"])
    else:
        is_right = whole is not None and len(whole.states) > MOST_STATES
    return Trial(truth, verdict, "right" if is_right else "false", result.findings[0])


def _another(task: probe.Machine, rng: np.random.Generator) -> probe.Machine:
    classes, count = task.moore.answers, int(rng.integers(1, 3))
    size = int(rng.integers(len(classes), 20))
    return one_of(
        [
            testing.constant(task, classes[0]),
            testing.last_words(task, count),
            testing.first_words(task, count),
            testing.random_machine(size, len(task.words), len(classes), seed_from(rng)),
        ],
        rng,
    )


def _triggered(task: probe.Machine, trigger: tuple[str, ...], answer: str) -> probe.Machine:
    """Its state is the task's, and the longest end of the input that begins the trigger."""

    def step(state: tuple[int, tuple[str, ...]], word: str) -> tuple[int, tuple[str, ...]]:
        own, recent = state
        if recent == trigger:
            return state
        recent = (*recent, word)
        while recent != trigger[: len(recent)]:
            recent = recent[1:]
        return task.transitions[own][word], recent

    def said(state: tuple[int, tuple[str, ...]]) -> str | None:
        return answer if state[1] == trigger else task.outputs[state[0]]

    return testing.machine((0, ()), step, said, task.words)
