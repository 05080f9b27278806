"""`attribution`, judged by which replacements of one word change the compiled machine's answer."""

import re
from collections.abc import Callable

import numpy as np

import probe
from known.drawing import Trial, one_of, some_shape, some_task
from probe import Machine, testing

SHORT_STRETCH = 0.3
"""A denial is false if a stretch with no more than this share of the words has every change."""
Place = Callable[[int], range]
"""The positions that a sentence means, in an input of so many words."""


def trial(rng: np.random.Generator) -> Trial:
    task = some_task(rng, most_states=5)
    truth, strategy = _some_strategy(task, rng)
    run = testing.network(task, strategy=strategy, examples=300, **some_shape(rng))
    # The path of integrated gradients has no part in the claim.
    sentence = probe.analyze("attribution", run, steps=2).findings[0]
    held_out = [each.input for name in ("dev", "test") for each in run.splits[name]]
    changes = [_changes(strategy, tokens) for tokens in held_out]
    total = sum(each.sum() for each in changes)

    if sentence.startswith("Cannot tell"):
        return Trial(truth, "cannot tell", "cannot tell", sentence)
    if sentence.startswith("No word matters"):
        # It speaks of the 24 inputs that it drew, which may miss what few of them show.
        verdict, is_right = "no word", np.mean([each.any() for each in changes]) < 0.15
    elif sentence.startswith("No short stretch"):
        verdict, is_right = "spread", total > 0 and _fewest_words(changes) > SHORT_STRETCH
    else:
        verdict, place = _place_in(sentence)
        there = sum(each[at] for each in changes for at in place(len(each)) if 0 <= at < len(each))
        is_right = there > 0.7 * total and _ends_matter(place, changes)
    return Trial(truth, verdict, "right" if is_right else "false", sentence)


def _some_strategy(task: Machine, rng: np.random.Generator) -> tuple[str, Machine]:
    words, classes, count = task.words, task.moore.answers, int(rng.integers(2, 4))

    def summed(kept: tuple[str, ...]) -> str:
        return classes[sum(map(words.index, kept)) % len(classes)]

    def keeping(keep: Callable[[tuple], tuple], read: slice = slice(None)) -> Machine:
        return testing.machine(
            (), lambda s, word: keep((*s, word)), lambda s: summed(s[read]), words
        )

    def adding(total: int, word: str) -> int:
        return (total + words.index(word)) % len(classes)

    strategies = {
        "constant": lambda: testing.constant(task, one_of(classes, rng)),
        "first word": lambda: keeping(lambda kept: kept[:1]),
        "first words": lambda: keeping(lambda kept: kept[:count]),
        "a word near the start": lambda: keeping(
            lambda kept: kept[:count], slice(count - 1, count)
        ),
        "last word": lambda: keeping(lambda kept: kept[-1:]),
        "last words": lambda: keeping(lambda kept: kept[-count:]),
        "last but one": lambda: keeping(lambda kept: kept[-2:], slice(-2, -1)),
        "first and last": lambda: keeping(lambda kept: (kept[0], *kept[1:][-1:])),
        "every word": lambda: testing.machine(0, adding, classes.__getitem__, words),
        "a random machine": lambda: task,
    }
    truth = one_of(list(strategies), rng)
    return truth, strategies[truth]()


def _changes(machine: Machine, tokens: tuple[str, ...]) -> np.ndarray:
    """For each position, how many words would change the answer there."""
    answer = machine.moore.answer
    own = answer(tokens)
    return np.array(
        [
            sum(answer((*tokens[:at], word, *tokens[at + 1 :])) != own for word in machine.words)
            for at in range(len(tokens))
        ]
    )


def _place_in(sentence: str) -> tuple[str, Place]:
    said = re.match(r"The answer(?:'s score)? rests mostly on (.*?)\.", sentence)[1]
    numbers = [int(each) for each in re.findall(r"\d+", said)] or [1]
    low, high = numbers[0], numbers[-1]
    if said.startswith("the first"):
        return "at the start", lambda length: range(high)
    if said.startswith("the last"):
        return "at the end", lambda length: range(length - high, length)
    if said.endswith("from the start"):
        return "near the start", lambda length: range(low - 1, high)
    return "near the end", lambda length: range(length - 1 - high, length - low)


def _ends_matter(place: Place, changes: list[np.ndarray]) -> bool:
    """A stretch must not be padded with words on which nothing rests."""
    ends = [[(each, place(len(each))[end]) for each in changes] for end in (0, -1)]
    return all(any(0 <= at < len(each) and each[at] for each, at in end) for end in ends)


def _fewest_words(changes: list[np.ndarray]) -> float:
    """The share of the words in the shortest stretch, from either end, that has every change."""
    shares = []
    for rows in (changes, [each[::-1] for each in changes]):
        places = np.concatenate([np.flatnonzero(each) for each in rows])
        inside = sum(len(each[places.min() : places.max() + 1]) for each in rows)
        shares.append(inside / sum(map(len, rows)))
    return min(shares)
