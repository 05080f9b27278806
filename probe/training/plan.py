"""All that is fixed before the first step: task, data, network and recipe."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from probe.errors import ProbeError
from probe.files import digest, slug
from probe.models.architecture import Architecture, Vocabulary
from probe.settings import deal, flag
from probe.tasks.base import Splits, Task
from probe.training.recipes import RECIPES, Procedure, Recipe


@dataclass(frozen=True)
class Plan:
    description: Task
    """The task before its data is drawn, which a large study should not do for every run."""
    architecture: Architecture
    recipe: Recipe
    procedure: Procedure

    @classmethod
    def of(cls, task: Task, settings: Mapping[str, Any]) -> Self:
        """`settings` is flat, and may hold those of the task, the model and the recipe."""
        for_task, for_model, for_recipe, for_procedure = deal(
            {**task.defaults, **settings}, type(task), Architecture, Recipe, Procedure
        )
        architecture, procedure = Architecture(**for_model), Procedure(**for_procedure)
        task = replace(task, **for_task).loaded()
        recipe = replace(RECIPES[procedure.recipe][task.writes_sequences], **for_recipe)
        if architecture.attention != "none" and not task.writes_sequences:
            raise ProbeError("Attention needs a decoder, and this task trains a classifier.")
        return cls(task, architecture, recipe, procedure)

    @cached_property
    def _built(self) -> tuple[Task, Splits]:
        task, splits = self.description.build(self.procedure.seed)
        if not splits["train"]:
            raise ProbeError("These settings leave no examples to train on.")
        return task, splits

    @property
    def task(self) -> Task:
        return self._built[0]

    @property
    def splits(self) -> Splits:
        return self._built[1]

    def seeded(self, seed: int) -> Self:
        return replace(self, procedure=replace(self.procedure, seed=seed))

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting that decides the weights."""
        task = {"task": self.description.name} | self.description.identity()
        procedure = {"recipe": self.procedure.recipe, "seed": self.procedure.seed}
        return task | self.architecture.settings() | procedure | self.recipe.settings()

    @property
    def overrides(self) -> dict[str, Any]:
        return self.recipe.differences(
            RECIPES[self.procedure.recipe][self.description.writes_sequences]
        )

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.splits, self.description.writes_sequences)

    @property
    def name(self) -> str:
        procedure = self.procedure
        recipe = (
            []
            if procedure.recipe == self.description.defaults.get("recipe")
            else [procedure.recipe]
        )
        return slug(
            " ".join(
                [self.description.label, self.architecture.cell, *recipe, f"seed{procedure.seed}"]
            )
        )

    @property
    def command(self) -> str:
        """The command that trains this run."""
        task, procedure = self.description, self.procedure
        chosen = task.differences() | self.architecture.differences() | self.overrides
        chosen |= {name: self.settings[name] for name in task.defaults}
        chosen |= {k: v for k, v in procedure.differences().items() if k != "record"}
        words = ["probe", "train", task.name]
        for name, value in (chosen | {"recipe": procedure.recipe, "seed": procedure.seed}).items():
            if isinstance(value, bool):
                words.append(flag(name if value else f"no_{name}"))
            elif name == "file":
                words.append(str(value))
            else:
                values = value if isinstance(value, tuple) else [value]
                words += [word for each in values for word in (flag(name), str(each))]
        return shlex.join(words)

    @cached_property
    def key(self) -> str:
        """A hash of all that decides the weights.

        Only departures from the defaults count, so that a new setting changes no earlier key.
        """
        settings = [
            self.description.name,
            {k: v for k, v in self.description.identity().items() if k not in self._usual},
            self.architecture.differences(),
            self.procedure.recipe,
            self.overrides,
            self.procedure.seed,
        ]
        return digest(settings)

    @property
    def _usual(self) -> set[str]:
        return self.description.settings().keys() - self.description.differences().keys()
