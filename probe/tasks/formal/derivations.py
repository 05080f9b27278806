"""Draw a grammar's derivations of one length uniformly, by counting them first."""

import functools

import numpy as np

from probe.tasks.base import Tokens
from probe.tasks.formal.normal_form import START, NormalForm

CHOICES_KEPT = 5_000


class Derivations:
    def __init__(self, form: NormalForm) -> None:
        self._words = form.words
        self._parents, self._lefts, self._rights = np.array(form.branches, int).reshape(-1, 3).T
        # [length, category]: the logarithm of the number of derivations
        self._counts = np.full((2, form.size), -np.inf)
        for category, words in form.words.items():
            self._counts[1, category] = np.log(len(words))

    def draw(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        self._count_up_to(length)
        if self._counts[length, START] == -np.inf:
            return []
        choices = functools.lru_cache(CHOICES_KEPT)(self._choices)
        drawn = []
        for _ in range(count):
            tokens, waiting = [], [(START, length)]
            for chance in rng.random(2 * length - 1).tolist():  # one for each node of the tree
                category, size = waiting.pop()
                if size == 1:
                    words = self._words[category]
                    tokens.append(words[int(chance * len(words))])
                else:
                    running, options = choices(category, size)
                    left, left_size, right = options[running.searchsorted(chance)].tolist()
                    waiting += [(right, size - left_size), (left, left_size)]
            drawn.append(tuple(tokens))
        return drawn

    def _count_up_to(self, length: int) -> None:
        known = len(self._counts)
        if length < known:
            return
        new_rows = np.full((length + 1 - known, self._counts.shape[1]), -np.inf)
        self._counts = np.concatenate([self._counts, new_rows])
        for size in range(known, length + 1):
            by_branch = np.logaddexp.reduce(self._ways(self._lefts, self._rights, size), axis=0)
            np.logaddexp.at(self._counts[size], self._parents, by_branch)

    def _ways(self, lefts: np.ndarray, rights: np.ndarray, size: int) -> np.ndarray:
        """[tokens under the left child − 1, branch], as logarithms."""
        return self._counts[1:size, lefts] + self._counts[size - 1 : 0 : -1, rights]

    def _choices(self, category: int, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Running chances, and for each the left child, its size and the right child."""
        own = self._parents == category
        lefts, rights = self._lefts[own], self._rights[own]
        chances = np.exp(self._ways(lefts, rights, size) - self._counts[size, category])
        cuts, branches = chances.nonzero()
        running = chances[cuts, branches].cumsum()
        options = np.stack([lefts[branches], cuts + 1, rights[branches]], axis=1)
        return running / running[-1], options
