"""Inputs with one word replaced by another of its kind."""

import numpy as np

from probe.runs.run import Run
from probe.tasks.base import Tokens

MOST_SUBSTITUTES = 6


def substituted(run: Run, tokens: Tokens, position: int, rng: np.random.Generator) -> list[Tokens]:
    """None for a function word. Where the task knows no kinds of word, any word will do."""
    others = run.task.alternatives(tokens, position)
    if others is None:
        others = [word for word in run.words if word != tokens[position]]
    chosen = rng.permutation(len(others))[:MOST_SUBSTITUTES]
    return [(*tokens[:position], others[index], *tokens[position + 1 :]) for index in chosen]
