"""Networks that are exact, leak on one loop or one word, or have a fault that is no loop's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

import probe
from known.drawing import Trial, one_of, seed_from, some_shape, some_task
from probe import testing
from probe.automata.moore import Moore
from probe.testing.circuits import Activation, Circuit, following
from probe.testing.faults import FULL

TRUTHS = ["exact", "another machine", "loop leak", "loop leak", "word leak", "clock", "trigger"]
MAX_LENGTH = 400
CHECKED_LOOPS = 6
SINK = "0"


@dataclass(frozen=True)
class LoopLeak:
    """A unit fills with each whole round of one loop, and tips the answer after `after` of them."""

    machine: Moore
    state: int
    moves: tuple[str, ...]
    after: int
    answer: str

    def circuit(self, words: Sequence[str], activation: Activation) -> Circuit:
        keys = [(state, 0) for state in range(len(self.machine))]
        keys += [(state, read) for read, state in enumerate(self._path(), 1)]
        rows = [{word: keys.index(self._next(key, word)) for word in words} for key in keys]
        tracker = following(Moore(rows, [None] * len(rows)), words, activation, None)
        # The last of the tracker's signals is 1 just after a whole round.
        kept, gain = 1 - 1 / (self.after * len(self.moves)), FULL / self.after
        filled = [0.0]
        for step in range(self.after * len(self.moves) + 1):
            pulse = gain * (step % len(self.moves) == 0)
            filled.append(float(activation.function(np.array(kept * filled[-1] + pulse))))
        tipping = (filled[-1] + filled[-1 - len(self.moves)]) / 2
        unit = Circuit(
            from_signals=np.zeros((1, len(words))),
            from_units=np.array([[kept]]),
            bias=np.zeros(1),
            read=np.array([[1 / tipping]]),
            at_rest=np.zeros(1),
        )
        both = Circuit.side_by_side([tracker, unit])
        both.from_units[-1, :-1] = gain * tracker.read[-1]
        return replace(both, read=both.read[-1:], at_rest=both.at_rest[-1:])

    @property
    def transitions(self) -> set[tuple[int, str]]:
        return transitions_of(self.machine, self.state, self.moves)

    def _path(self) -> list[int]:
        states = [self.state]
        for move in self.moves:
            states.append(self.machine.transitions[states[-1]][move])
        return states[1:]

    def _next(self, key: tuple[int, int], word: str) -> tuple[int, int]:
        state, read = key[0], key[1] % len(self.moves)
        goes_on = word == self.moves[read] and (read > 0 or state == self.state)
        return self.machine.transitions[state][word], read + 1 if goes_on else 0


def transitions_of(machine: Moore, state: int, moves: Sequence[str]) -> set[tuple[int, str]]:
    taken = set()
    for move in moves:
        taken.add((state, move))
        state = machine.transitions[state][move]
    return taken


def some_loop(machine: Moore, rng: np.random.Generator) -> tuple[int, tuple[str, ...]]:
    """Where a random walk first meets itself."""
    states, moves = [int(rng.integers(len(machine)))], []
    while states[-1] not in states[:-1]:
        moves.append(one_of(list(machine.moves), rng))
        states.append(machine.transitions[states[-1]][moves[-1]])
    return states[-1], tuple(moves[states.index(states[-1]) :])


def with_sink(task: probe.Machine, rng: np.random.Generator) -> probe.Machine:
    """One transition now leads to a state whose answer is final, as in most of Tomita's."""
    fatal = int(rng.integers(len(task.states))), one_of(task.words, rng)
    return testing.machine(
        0,
        lambda state, word: (
            -1 if state < 0 or (state, word) == fatal else task.transitions[state][word]
        ),
        lambda state: SINK if state < 0 else task.outputs[state],
        task.words,
    )


def trial(rng: np.random.Generator) -> Trial:
    task, shape, truth = some_task(rng), some_shape(rng), one_of(TRUTHS, rng)
    answer = one_of(list(task.moore.answers), rng)
    if rng.random() < 0.3 and len((sinking := with_sink(task, rng)).moore.answers) > 1:
        # A clock with the sink's answer shows on no input that falls in. Other faults might not
        # show at all.
        task, others = sinking, [each for each in sinking.moore.answers if each != SINK]
        answer = one_of(list(sinking.moore.answers) if truth == "clock" else others, rng)
    followed = task
    if truth == "another machine":
        sizes = int(rng.integers(4, 10)), len(task.words), len(task.moore.answers)
        other = testing.random_machine(*sizes, seed_from(rng))
        names = dict(zip(other.moore.answers, task.moore.answers, strict=True))
        followed = probe.Machine(Moore(other.transitions, [names[each] for each in other.outputs]))
    fault = {
        "loop leak": LoopLeak(
            task.moore, *some_loop(task.moore, rng), int(rng.integers(16, 45)), answer
        ),
        "word leak": testing.Leak(one_of(task.words, rng), int(rng.integers(25, 150)), answer),
        "clock": testing.Clock(int(rng.integers(20, 180)), answer),
        "trigger": testing.Trigger(_trigger(task, rng), answer),
    }.get(truth)
    run = testing.network(task, strategy=followed, fault=fault, examples=300, **shape)
    result = probe.analyze("dynamics", run, max_length=MAX_LENGTH, seed=seed_from(rng))
    found, sentence = result.runs[0], result.findings[0]
    falsehood = _false_witness(found, run, task) or _false_loop(found, run, followed, fault)
    falsehood = falsehood or _false_cause(found, fault) or _false_cure(found, run, shape)
    if falsehood:
        return Trial(truth, found["verdict"], "false", f"{falsehood}: {sentence}")
    is_missed = truth in ("loop leak", "word leak") and found["verdict"] != "loop"
    is_missed |= fault is not None and found["verdict"] == "none" and found["matches_task"]
    return Trial(truth, found["verdict"], "cannot tell" if is_missed else "right", sentence)


def _trigger(task: probe.Machine, rng: np.random.Generator) -> tuple[str, ...]:
    return tuple(rng.choice(task.words, rng.integers(16, 25)).tolist())


def _false_witness(found: dict, run: probe.Run, task: probe.Machine) -> str:
    witnesses = [found["witness"], *(loop["witness"] for loop in found["leaks"])]
    witnesses = [each for each in witnesses if each]
    said = run.predict([each["input"] for each in witnesses]) if witnesses else []
    for witness, answer in zip(witnesses, said, strict=True):
        if not answer == witness["network"] != task(witness["input"]):
            return f"the network is not wrong on {witness['input']}"
    return ""


def _false_loop(found: dict, run: probe.Run, followed: probe.Machine, fault: object) -> str:
    """Stable loops are run again, and a leak that is planted on one must show on no other."""
    stable = [loop for loop in found["leaks"] if loop["stable"]][:CHECKED_LOOPS]
    inputs = [loop["opening"] + loop["moves"] * loop["rounds"] for loop in stable]
    is_its_machine = found["matches_task"] or not fault  # a trigger may be part of the machine
    if inputs and is_its_machine and run.predict(inputs) != list(map(followed, inputs)):
        return "it leaves a loop that was called stable"
    for loop in found["leaks"]:
        if not fault and loop["fate"] != "contracts":
            return f"an exact network {loop['fate']} on {loop['moves']}"
        if isinstance(fault, testing.Clock) and loop["fate"] in ("contracts", "settles"):
            return "a clock was said to have come to rest"
        if isinstance(fault, LoopLeak):
            # After a round, since an extracted machine may merge its start with a later state.
            state = fault.machine.path(loop["opening"] + loop["moves"])[-1]
            is_planted = transitions_of(fault.machine, state, loop["moves"]) == fault.transitions
            if loop["stable"] is not (not is_planted):
                return f"{loop['moves']} was called {loop['fate']}"
            if is_planted and abs(loop["rounds"] - fault.after) > 3:
                return f"the leak comes after {fault.after} rounds"
    return ""


def _false_cause(found: dict, fault: object) -> str:
    verdict, blamed = found["verdict"], found["soonest_leak"]
    if not fault and verdict != "none":
        return "there is no fault"
    if verdict == "loop" and isinstance(fault, testing.Clock | testing.Trigger):
        return "the fault is no loop's"
    if verdict == "loop" and isinstance(fault, testing.Leak) and fault.word not in blamed["moves"]:
        return "the loop lacks the word that leaks"
    return "the machine is right" if verdict == "machine" and found["matches_task"] else ""


def _false_cure(found: dict, run: probe.Run, shape: dict) -> str:
    """A cure lies in the layer with the fault. If one value will do, an `Edit` must agree."""
    if not (cure := found["cure"]):
        return ""
    if f"layer{shape['memory_layer']}/" not in cure["part"]:
        return "the fault is in another layer"
    if cure["units"] and not cure["blind_errors"] and found["verdict"] == "loop":

        def emptied(values: object, at: object) -> object:
            values = values.clone()
            values[:, cure["units"]] = 0
            return values

        witness = found["witness"]
        if run.predict(witness["input"], [probe.Edit(cure["part"], emptied)]) != [witness["task"]]:
            return "emptying those units does not cure it"
    return ""
