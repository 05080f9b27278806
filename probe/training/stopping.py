"""When to stop, and which epoch's weights to keep."""

import math
from dataclasses import dataclass

from probe.training.recipes import Recipe


@dataclass
class Stopper:
    best: float = -math.inf
    """The highest score so far."""
    to_beat: float = -math.inf
    """The score at the last gain."""
    misses: int = 0
    kept_epoch: int = 0
    stopped: bool = False

    def update(self, recipe: Recipe, epoch: int, score: float, curriculum_complete: bool) -> bool:
        """Take in an epoch's score (more is better), and say whether to keep its weights."""
        if score > self.to_beat and score - self.to_beat >= recipe.min_gain:
            self.to_beat, self.misses = score, 0
        elif curriculum_complete or not recipe.await_curriculum:
            self.misses += 1
        out_of_patience = self.misses >= recipe.patience
        keep = {"last": True, "best": score >= self.best, "previous": not out_of_patience}
        self.best = max(self.best, score)
        self.stopped = out_of_patience or epoch >= recipe.epochs
        if keep[recipe.keep]:
            self.kept_epoch = epoch
        return keep[recipe.keep]
