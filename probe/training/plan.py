"""All that is fixed before the first step: task, data, network and recipe."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from probe.errors import ProbeError
from probe.files import slug
from probe.hashes import digest
from probe.models.architecture import TRANSFORMER, Architecture, Vocabulary
from probe.models.designs import Design, is_built_in, name_of, own_design
from probe.models.family import Family
from probe.settings import deal, options_of, refuse_taken_names
from probe.tasks.base import Splits, Task
from probe.tasks.data import Data
from probe.tasks.own import code_of, full_label, is_own
from probe.tasks.splitting import sentences_of
from probe.tasks.trial import checked_build
from probe.training.command import command_for
from probe.training.context import within_context
from probe.training.defaults import with_defaults
from probe.training.recipes import Procedure, Recipe, recipe_for
from probe.usercode import Code, Supplied, code_versions

TAKEN_NAMES = (
    *(name for cls in (Architecture, Recipe, Procedure) for name in options_of(cls)),
    *("task", "out", "force", "resume", "save", "json", "help", "key", "status"),
)


class _Built(NamedTuple):
    task: Task
    splits: Splits
    vocabulary: Vocabulary


@dataclass(frozen=True)
class Plan:
    description: Task
    """The task before its data is drawn, which a large study should not do for every run."""
    architecture: Architecture
    recipe: Recipe
    procedure: Procedure
    design: Design | None = None
    """The user's own cell or family."""
    code: Mapping[str, Code] = field(default_factory=dict)
    """What is the user's own, by role: `task` or `cell`."""

    @classmethod
    def of(cls, task: Task, settings: Mapping[str, Any]) -> Self:
        """`settings` is flat, and may hold those of the task, the model and the recipe."""
        refuse_taken_names(type(task), TAKEN_NAMES)
        if taken := task.identity().keys() & TAKEN_NAMES:  # probe's would hide it in a condition
            raise ProbeError(
                f"probe has its own {min(taken)}. Rename that of {type(task).__name__}."
            )
        cell = {**task.defaults, **settings}.get("cell", "lstm")
        design, code = None, {}
        if not is_built_in(cell):
            design, code["cell"] = own_design(cell)
        name = name_of(code["cell"]) if design else cell.lower()
        chosen = with_defaults(settings, task.defaults, name, design)
        for_task, for_model, for_recipe, for_procedure = deal(
            chosen, type(task), Architecture, Recipe, Procedure
        )
        architecture, procedure = Architecture(**for_model), Procedure(**for_procedure)
        task = replace(task, **for_task)
        if architecture.is_language_model and isinstance(task, Data):
            task = replace(task, needs_targets=False, model="classifier")
        task = task.loaded()
        if is_own(task):
            code = {"task": Code.defining(code_of(task))} | code
        has_decoder = task.writes_sequences and not architecture.is_language_model
        if architecture.cell == TRANSFORMER and architecture.causal is None:
            architecture = replace(architecture, causal=not has_decoder)
        recipe = replace(recipe_for(procedure.recipe, architecture, has_decoder), **for_recipe)
        if architecture.attention != "none" and not (has_decoder or isinstance(design, Family)):
            trained = "language model" if architecture.is_language_model else "classifier"
            raise ProbeError(f"Attention needs a decoder, and this task trains a {trained}.")
        return cls(task, architecture, recipe, procedure, design, code)

    @cached_property
    def _built(self) -> _Built:
        task, splits = checked_build(self.description, self.procedure.seed)
        if not splits["train"]:
            raise ProbeError("These settings leave no examples to train on.")
        vocabulary = Vocabulary.of(splits, task.writes_sequences)
        if self.architecture.is_language_model:
            splits, vocabulary = sentences_of(task, splits), vocabulary.for_a_language_model()
        if context := self.architecture.context:
            name = "a Transformer with this --context"
            vocabulary = within_context(vocabulary, splits, context, name)
        return _Built(task, splits, vocabulary)

    @property
    def task(self) -> Task:
        return self._built.task

    @property
    def splits(self) -> Splits:
        return self._built.splits

    @property
    def vocabulary(self) -> Vocabulary:
        return self._built.vocabulary

    @property
    def supplied(self) -> Supplied:
        """The code that its run needs."""
        objects = {"task": code_of(self.description), "cell": self.design}
        return Supplied(objects={role: objects[role] for role in self.code})

    def seeded(self, seed: int) -> Self:
        return replace(self, procedure=replace(self.procedure, seed=seed))

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting that decides the weights."""
        task = {"task": self.description.name} | self.description.identity()
        procedure = {"recipe": self.procedure.recipe, "seed": self.procedure.seed}
        model = self.architecture.settings()
        return task | model | procedure | self.recipe.settings() | code_versions(self.code)

    @property
    def overrides(self) -> dict[str, Any]:
        writes = self.description.writes_sequences
        return self.recipe.differences(recipe_for(self.procedure.recipe, self.architecture, writes))

    @property
    def name(self) -> str:
        words = [full_label(self.description), self.architecture.cell]
        if self.architecture.is_language_model:
            words.append(self.architecture.objective)
        if self.procedure.recipe != self.description.defaults.get("recipe"):
            words.append(self.procedure.recipe)
        return slug(" ".join([*words, f"seed{self.procedure.seed}"]))

    @property
    def command(self) -> str:
        """What trains this run: a call from Python, where no command could."""
        return command_for(self)

    @cached_property
    def key(self) -> str:
        """A hash of all that decides the weights.

        Only departures from the defaults count, so that a new setting changes no earlier key.
        """
        task = self.description
        at_default = task.settings().keys() - task.differences().keys()
        settings = [
            task.name,
            {name: value for name, value in task.identity().items() if name not in at_default},
            self.architecture.differences(),
            self.procedure.recipe,
            self.overrides,
            self.procedure.seed,
        ]
        return digest([*settings, code_versions(self.code)] if self.code else settings)
