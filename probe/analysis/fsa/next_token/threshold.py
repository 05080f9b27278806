"""How the tokens that a language model allows are told from the rest."""

from dataclasses import dataclass

import numpy as np
import torch

from probe.models.interface import chunks
from probe.models.surprisal import expectations
from probe.runs.run import Run
from probe.tasks.base import Example, Tokens

STRINGS = 500
MOST_SEEN_RULED_OUT = 0.02
"""A threshold is sought below all but this share of the tokens that really come next."""
SLIGHT = 0.1
"""Failing that, it is sought below this share of a uniform guess: the model may be too strict."""
NEAR = 2
"""A probability within this factor of the threshold is borderline."""
THIN = 0.2
"""A gap is where the borderline are fewer than this share of those on its smaller side."""
LEAST = 1e-12


@dataclass(frozen=True)
class Threshold:
    """Shares are of every word, and any end, after each prefix of some of the run's strings."""

    probability: float
    chosen_by: str
    """`user`; `gap`; or `least-seen`, where there is no gap."""
    ruled_out: float
    borderline: float
    seen_ruled_out: float
    """The same share among the tokens that really come next."""
    others_allowed: float
    """The share of prefixes after which it allows some token that is not the task's."""
    likeliest_other: str | None


@dataclass(frozen=True)
class Expected:
    """Natural logarithms of probabilities."""

    every: np.ndarray
    seen: np.ndarray
    others: np.ndarray
    """After each prefix, that of the likeliest token that is not the task's."""
    likeliest_other: str | None
    choices: int
    """How many tokens are the task's."""


@torch.no_grad()
def expected_in(run: Run, rng: np.random.Generator) -> Expected:
    model, train = run.network, run.splits["train"]
    end = () if model.end_token is None else (model.end_token,)
    column = {token: index for index, token in enumerate(dict.fromkeys((*run.words, *end)))}
    strings = [Example(train[index].input) for index in rng.permutation(len(train))[:STRINGS]]
    columns = [model.output_ids[token] for token in column]
    is_other = np.isin(range(len(model.vocabulary.outputs)), columns, invert=True)
    every: dict[Tokens, np.ndarray] = {}
    others: dict[Tokens, tuple[float, int]] = {}
    seen: list[float] = []
    for chunk in chunks(strings):
        inputs = [example.input for example in chunk]
        for tokens, whole in zip(inputs, expectations(model, inputs).numpy(), strict=True):
            own = whole[:, columns].clip(np.log(LEAST))
            rest = np.where(is_other & ~np.isnan(whole), whole, -np.inf)
            for length in range(len(tokens) + 1):
                every[tokens[:length]] = own[length]
                others[tokens[:length]] = rest[length].max(), rest[length].argmax()
            seen += [own[at, column[token]] for at, token in enumerate(tokens + end)]
    highest, likeliest = max(others.values())
    return Expected(
        every=_in_order(np.concatenate(list(every.values()))),
        seen=_in_order(np.array(seen)),
        others=np.array([level for level, _ in others.values()]),
        likeliest_other=model.vocabulary.outputs[likeliest] if np.isfinite(highest) else None,
        choices=len(columns),
    )


def _in_order(values: np.ndarray) -> np.ndarray:
    return np.sort(values[~np.isnan(values)])


def threshold_for(expected: Expected, given: float | None) -> Threshold:
    below_seen = np.quantile(expected.seen, MOST_SEEN_RULED_OUT)
    ceilings = below_seen, np.log(SLIGHT / expected.choices)
    gaps = [gap for ceiling in ceilings if (gap := _gap(expected.every, ceiling)) is not None]
    if given is not None:
        probability, chosen_by = given, "user"
    elif gaps:
        probability, chosen_by = _rounded(gaps[0]), "gap"
    else:
        probability, chosen_by = _rounded(expected.seen[0] - np.log(NEAR)), "least-seen"
    level = np.log(max(probability, LEAST))
    return Threshold(
        probability=probability,
        chosen_by=chosen_by,
        ruled_out=float((expected.every < level).mean()),
        borderline=float((np.abs(expected.every - level) < np.log(NEAR)).mean()),
        seen_ruled_out=float((expected.seen < level).mean()),
        others_allowed=float((expected.others > level).mean()),
        likeliest_other=expected.likeliest_other if expected.others.max() > level else None,
    )


def _gap(every: np.ndarray, highest: float) -> float | None:
    """The middle of the widest stretch of levels at which the probabilities are thinnest."""
    if highest <= every[0]:
        return None
    levels = np.linspace(every[0], highest, 400)
    below = np.searchsorted(every, levels)
    reach = np.log(NEAR)
    near = np.searchsorted(every, levels + reach) - np.searchsorted(every, levels - reach)
    # One is added, so that a stray value in a tail does not make a gap beside it.
    thickness = (near + 1) / np.minimum(below, len(every) - below).clip(1)
    if thickness.min() > THIN:
        return None
    thinnest = np.flatnonzero(thickness == thickness.min())
    stretch = max(np.split(thinnest, np.flatnonzero(np.diff(thinnest) > 1) + 1), key=len)
    return float(levels[stretch].mean())


def _rounded(level: float) -> float:
    """To the two figures that a report shows, so that it can be given again."""
    return float(f"{np.exp(level):.2g}")
