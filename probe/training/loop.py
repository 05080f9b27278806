"""The one training loop, for any model."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
import torch

from probe.errors import ProbeError
from probe.models.compute import find_device, seeded
from probe.models.family import Family
from probe.tasks.base import Example, Splits
from probe.training.descent import Descent, Lesson, prediction_loss
from probe.training.fast import fastest_descent
from probe.training.plan import Plan
from probe.training.recipes import Recipe
from probe.training.stopping import Stopper
from probe.training.untrained import untrained

OPTIMIZERS = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}


class Diverged(ProbeError):
    pass


class Trainer:
    """Each epoch has its own random stream, so a run resumed between two goes on unchanged."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.recipe = plan, plan.recipe
        self.network = untrained(plan)
        self.network.module.to(find_device(plan.procedure.device))
        self.optimizer = OPTIMIZERS[self.recipe.optimizer](
            self.network.module.parameters(),
            lr=self.recipe.learning_rate,
            weight_decay=self.recipe.weight_decay,
            fused=True,
        )
        self.stopper = Stopper()
        self.history: list[dict[str, float]] = []
        self.kept: dict[str, torch.Tensor] = {}

    @cached_property
    def descent(self) -> Descent:
        """Made at the first step, as it holds on to the optimiser's state once that is restored."""
        return fastest_descent(self.network, self.optimizer, self.recipe)

    def learn(self, cut: Iterable[Sequence[Example]], rng: np.random.Generator) -> list[float]:
        """Take a step on each batch, and give the losses."""
        lessons = (self._lesson(examples, rng) for examples in cut)
        is_module = isinstance(self.plan.design, Family)
        with self._in_training_mode(rng) if is_module else nullcontext():
            return [self._finite(loss) for loss in self.descent.losses(lessons)]

    def run_epoch(self) -> None:
        started = time.perf_counter()
        epoch = len(self.history)
        task, train = self.plan.task, self.plan.splits["train"]
        rng = np.random.default_rng([self.plan.procedure.seed, 2, epoch])
        admitted = task.admitted(train, epoch)
        losses = self.learn(batches(admitted, self.recipe, rng), rng)

        dev = self.plan.splits["dev"] or train
        dev_losses = self._dev_losses(dev, rng)
        row = {
            "epoch": epoch + 1,
            "complexity": max(task.complexity_of(each.input) for each in admitted),
            "steps": len(losses),
            "loss": self._finite(fmean(losses + dev_losses)),
            "train_loss": fmean(losses),
            "dev_loss": fmean(dev_losses),
        }
        if not self.plan.architecture.is_language_model:
            row |= self._accuracies({"dev_accuracy": dev, **task.tracked()})
        score = row["dev_accuracy"] if self.recipe.watch == "accuracy" else -row["loss"]
        curriculum_complete = len(admitted) == len(train)
        if self.stopper.update(self.recipe, epoch + 1, score, curriculum_complete):
            weights = self.network.module.state_dict()
            self.kept = {name: value.clone() for name, value in weights.items()}
        self.history.append(row | {"seconds": round(time.perf_counter() - started, 4)})

    def state(self) -> dict[str, Any]:
        return {
            "weights": self.network.module.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "stopper": asdict(self.stopper),
            "history": self.history,
            "kept": self.kept,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.network.module.load_state_dict(state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.stopper = Stopper(**state["stopper"])
        self.history, self.kept = state["history"], state["kept"]

    @contextmanager
    def _in_training_mode(self, rng: np.random.Generator) -> Iterator[None]:
        """For a user's module. Its dropout draws from the epoch's stream, as all else does."""
        with seeded(int(rng.integers(2**32))):
            self.network.module.train()
            try:
                yield
            finally:
                self.network.module.eval()

    def _lesson(self, examples: Sequence[Example], rng: np.random.Generator) -> Lesson:
        if self.recipe.teacher_forcing == 1:
            return Lesson(examples, forced=None)
        steps = max(len(each.target) for each in examples) + len(self.network.ending)
        return Lesson(examples, forced=rng.random(steps) < self.recipe.teacher_forcing)

    def _accuracies(self, sets: Splits) -> dict[str, float]:
        inputs = [each.input for examples in sets.values() for each in examples]
        outputs = dict(zip(inputs, self.network.outputs(inputs), strict=True))
        return {
            name: fmean(outputs[each.input] == each.target for each in examples)
            for name, examples in sets.items()
        }

    def _dev_losses(self, dev: Sequence[Example], rng: np.random.Generator) -> list[float]:
        """Each dev batch's loss per token, never forced. Examples are scored in bulk first."""
        if self.plan.architecture.is_language_model:
            with torch.no_grad():
                cut = batches(dev, self.recipe, rng)
                return [prediction_loss(self.network, batch).item() for batch in cut]
        scores = self.network.target_log_probabilities(dev, forced=False).tolist()
        score = dict(zip(dev, scores, strict=True))
        ending = len(self.network.ending)
        return [
            -sum(score[each] for each in batch) / sum(len(each.target) + ending for each in batch)
            for batch in batches(dev, self.recipe, rng)
        ]

    def _finite(self, loss: float) -> float:
        if not math.isfinite(loss):
            raise Diverged(
                f"Training diverged in epoch {len(self.history) + 1}: the loss is {loss}. "
                "Lower --learning-rate, or set --clip."
            )
        return loss


def batches(
    examples: Sequence[Example], recipe: Recipe, rng: np.random.Generator
) -> list[list[Example]]:
    """Shuffle, sort each pool by target length, cut into batches, and shuffle those."""
    size = min(recipe.batch_size, math.ceil(len(examples) / recipe.min_steps))
    pool_size = size * math.ceil(recipe.pool / size)
    shuffled = [examples[index] for index in rng.permutation(len(examples))]
    cut = []
    for start in range(0, len(shuffled), pool_size):
        pool = sorted(shuffled[start : start + pool_size], key=lambda each: len(each.target))
        cut += [pool[first : first + size] for first in range(0, len(pool), size)]
    return [cut[index] for index in rng.permutation(len(cut))]
