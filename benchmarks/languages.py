"""How the time to make a language's data grows, and what shortcuts score on it.

python benchmarks/languages.py
"""

import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

import probe

DYCK = "S -> Item | Item S\nItem -> '(' ')' | '(' S ')' | '[' ']' | '[' S ']'\n"
SIZES = (4_000, 40_000)
LONG = 200


def is_palindrome(text: str) -> bool:
    return text == text[::-1]


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def by_length(splits: dict[str, list[probe.Example]]) -> float:
    """Test accuracy of the commonest training class at each length."""
    counts = Counter((len(each.input), each.target) for each in splits["train"])
    guesses = {length: target for (length, target), _ in reversed(counts.most_common())}
    return np.mean([guesses[len(each.input)] == each.target for each in splits["test"]])


def by_neighbours(splits: dict[str, list[probe.Example]]) -> float:
    """Test accuracy of a linear model of the length, and of counts of tokens and of neighbours."""

    def features(example: probe.Example) -> dict[str, int]:
        pairs = map(" ".join, pairwise(("<s>", *example.input, "</s>")))
        return Counter([*example.input, *pairs, f"length {len(example.input)}"])

    vectors = DictVectorizer(sparse=False).fit(map(features, splits["train"]))
    train, test = (
        (vectors.transform(map(features, splits[name])), [e.target[0] for e in splits[name]])
        for name in ("train", "test")
    )
    return LogisticRegression(max_iter=1000).fit(*train).score(*test)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (grammar := Path(folder, "brackets.cfg")).write_text(DYCK)
        tasks = [
            *(probe.Language(name) for name in ("parity", "dyck-2", "marked-reversal")),
            probe.Language(regex="(ab|ba)*"),
            probe.Language(grammar).loaded(),
            probe.Language(is_palindrome, alphabet="ab"),
        ]
    print(f"language: s for {SIZES} examples; s for 200 of {LONG} tokens; by length; by neighbours")
    for task in tasks:
        times = [seconds(partial(replace(task, examples=size).build, 0)) for size in SIZES]
        task, splits = task.build(0)
        length = LONG + 1 if task.label == "marked-reversal" else LONG  # its members are odd
        long = seconds(partial(task.sample, length, 200, np.random.default_rng(0)))
        print(
            f"{task.label:16}{times[0]:6.2f}{times[1]:6.2f} (×{times[1] / times[0]:.1f}){long:6.2f}"
            f"{by_length(splits):6.2f}{by_neighbours(splits):6.2f}"
        )
