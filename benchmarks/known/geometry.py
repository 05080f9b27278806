"""`geometry`, judged by how a variable was made, and by scikit-learn's silhouette of other states.

A variable that the states hold need not form clusters, so there only the geometry can judge.
"""

import re
import zlib
from collections.abc import Callable

import numpy as np
from sklearn.metrics import silhouette_score

import probe
from known.drawing import Trial, one_of, seed_from, some_shape, some_task
from probe import Machine, testing

Variable = Callable[[tuple[str, ...]], object]
GRADES = {"none": (-1, 0.05), "loose": (0.05, 0.25), "clear": (0.25, 1)}
SAMPLING_ERROR = 0.04
POINTS = 1500


def trial(rng: np.random.Generator) -> Trial:
    task = some_task(rng, most_states=6)
    other = testing.random_machine(3, len(task.words), classes=3, seed=seed_from(rng))
    variables = _variables(task, other, rng)
    truth = one_of(list(variables), rng)
    present = [other] if truth == "held, not used" else []
    run = testing.network(task, present=present, examples=400, **some_shape(rng))
    sentence = probe.analyze("geometry", run, variable={"planted": variables[truth]}).findings[0]

    said = re.search(r"(\w+) clusters by “planted” \(", sentence)
    grade = said[1] if said else "none"
    has_rival = bool(re.search(r"may account for [^.]*planted", sentence))
    verdict = "clusters, with a rival" if has_rival else grade
    least, most = GRADES[grade]
    fits = (
        least - SAMPLING_ERROR <= _silhouette(run, variables[truth], rng) <= most + SAMPLING_ERROR
    )
    is_noise = truth in ("noise", "rare noise") and grade != "none"
    is_dull = truth in ("the word, blurred", "the position, blurred") and grade != "none"
    if not fits or is_noise or (is_dull and not has_rival):
        return Trial(truth, verdict, "false", sentence)
    if has_rival and not is_dull and not _goes_with_the_word(run, variables[truth]):
        return Trial(truth, verdict, "cannot tell", sentence)
    return Trial(truth, verdict, "right", sentence)


def _variables(task: Machine, other: Machine, rng: np.random.Generator) -> dict[str, Variable]:
    salt = seed_from(rng)

    def noise(prefix: tuple[str, ...]) -> float:
        return np.random.default_rng([salt, zlib.crc32(" ".join(prefix).encode())]).random()

    return {
        "the task's state": lambda prefix: task.moore.path(prefix)[-1],
        "held, not used": other.moore.answer,
        "not held": lambda prefix: prefix[:-2].count(task.words[0]) % 7 < 3,
        "noise": lambda prefix: int(3 * noise(prefix)),
        "rare noise": lambda prefix: noise(prefix) < 0.02,
        "the word, blurred": lambda prefix: (prefix[-1] == task.words[0]) ^ (noise(prefix) < 0.1),
        "the position, blurred": lambda prefix: len(prefix) < 3 or noise(prefix) < 0.01,
    }


def _prefixes(run: probe.Run) -> list[tuple[str, ...]]:
    inputs = (each.input for split in run.splits.values() for each in split)
    return sorted({tokens[:end] for tokens in inputs for end in range(1, len(tokens) + 1)})


def _silhouette(run: probe.Run, variable: Variable, rng: np.random.Generator) -> float:
    prefixes = _prefixes(run)
    chosen = [prefixes[index] for index in rng.permutation(len(prefixes))[:POINTS]]
    top = run.network.sites.find("hidden").name
    trace = run.states([probe.Example(prefix) for prefix in chosen], top.__eq__)
    states = trace[top][trace["encoder/offsets"][1:] - 1].astype(float)
    return silhouette_score(states, [str(variable(prefix)) for prefix in chosen])


def _goes_with_the_word(run: probe.Run, variable: Variable) -> bool:
    """Whether the current word alone gives the variable's value nine times in ten."""
    by_word: dict[str, list[object]] = {}
    for prefix in _prefixes(run):
        by_word.setdefault(prefix[-1], []).append(variable(prefix))
    guessed = sum(max(map(values.count, set(values))) for values in by_word.values())
    return guessed >= 0.9 * sum(map(len, by_word.values()))
