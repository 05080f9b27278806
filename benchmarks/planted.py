"""A planted fault must never be proved away: not by the prover, and not by a forged certificate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import torch
from known.drawing import CELLS, one_of, seed_from, some_task

import probe
from probe import testing
from probe.automata.moore import Moore
from probe.errors import NotApplicable
from probe.proofs.certificate import Certificate, Region
from probe.proofs.prover.search import search
from probe.proofs.proving import certificate_for, prove
from probe.proofs.verification import verification
from probe.proofs.weights import Weights
from probe.testing.faults import Fault

SHORT_INPUTS = 6


@dataclass(frozen=True)
class Planted:
    cell: str
    fault: str
    wait: int
    """How many words the fault needs, roughly."""
    proved: bool
    forgeries: int
    forgeries_accepted: int
    proved_without_fault: bool


def planted(rng: np.random.Generator, budget: float) -> Planted:
    """Draws again until an input confirms that the fault changes an answer."""
    while True:
        task, layers = some_task(rng, most_states=4), one_of([1, 1, 2], rng)
        shape = one_of(CELLS, rng) | {"layers": layers, "memory_layer": int(rng.integers(layers))}
        shape |= {"rotated": bool(rng.random() < 0.5), "seed": seed_from(rng), "examples": 40}
        fault, wait, tripping = _some_fault(task, rng)
        run = testing.network(task, fault=fault, **shape)
        endings = [end for n in range(3) for end in product(task.words, repeat=n)]
        inputs = [[*tripping, *ending] for ending in endings]
        if run.predict(inputs) != [task.moore.answer(each) for each in inputs]:
            break
    forged = list(forgeries(run, task.moore, budget))
    return Planted(
        cell=Weights.of(run.network).kind,
        fault=type(fault).__name__,
        wait=wait,
        proved=bool(prove(run, task.moore, budget).certificate),
        forgeries=len(forged),
        forgeries_accepted=sum(bool(verification(each, run)) for each in forged),
        proved_without_fault=bool(
            prove(testing.network(task, **shape), task.moore, budget).certificate
        ),
    )


def _some_fault(task: probe.Machine, rng: np.random.Generator) -> tuple[Fault, int, list[str]]:
    """With how long it waits, and words that trip it."""
    answer, word = one_of(list(task.moore.answers), rng), one_of(task.words, rng)
    wait = int(rng.integers(20, 1001))
    trigger = rng.choice(task.words, rng.integers(8, 20)).tolist()
    return one_of(
        [
            (testing.Trigger(trigger, answer), len(trigger), trigger),
            (testing.Leak(word, wait, answer), wait, [word] * (wait + wait // 4)),
            (testing.Clock(wait, answer), wait, [word] * (wait + 2)),
        ],
        rng,
    )


def forgeries(run: probe.Run, machine: Moore, budget: float) -> Iterator[Certificate]:
    """Regions that have the right answers but are not closed, and ones that are only closed."""
    running, words = run.network.stepping(), len(run.network.vocabulary.inputs)
    table, regions = machine.table(run.network.vocabulary.inputs), []
    vectors, states = running.start(), np.zeros(1, int)
    for _ in range(SHORT_INPUTS):
        ids = np.tile(np.arange(words), len(states))
        vectors = running.step(vectors.repeat_interleave(words, dim=0), torch.tensor(ids))
        states = table[states.repeat(words), ids]
        _, distinct = np.unique(np.c_[states, vectors.numpy().round(1)], axis=0, return_index=True)
        vectors, states = vectors[distinct], states[distinct]
        regions += [
            Region(int(state), (vector - 1e-4).tolist(), (vector + 1e-4).tolist())
            for state, vector in zip(states, vectors, strict=True)
        ]
    yield certificate_for(run, machine, regions, depth=3)
    silent = replace(machine, outputs=[None] * len(machine))
    try:
        yield certificate_for(run, machine, *search(Weights.of(run.network), silent, budget))
    except NotApplicable:
        return
