"""All that is fixed before the first step: task, data, network and recipe."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from probe.errors import ProbeError
from probe.files import slug
from probe.hashes import digest
from probe.models.architecture import TRANSFORMER, Architecture, Vocabulary
from probe.models.designs import Design, is_built_in, name_of, own_design
from probe.models.family import SHAPE, Family
from probe.settings import deal, flag, options_of, refuse_taken_names
from probe.tasks.base import Splits, Task
from probe.tasks.data import Data
from probe.tasks.own import code_of, full_label, given_fields, is_own
from probe.tasks.splitting import sentences_of
from probe.tasks.trial import checked_build
from probe.training.context import within_context
from probe.training.defaults import SIZES, with_defaults
from probe.training.recipes import Procedure, Recipe, recipe_for
from probe.usercode import Code, Supplied, code_versions

TAKEN_NAMES = (
    *(name for cls in (Architecture, Recipe, Procedure) for name in options_of(cls)),
    *("task", "out", "force", "resume", "save", "json", "help", "key", "status"),
)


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
        code = {}
        design, cell = None, {**task.defaults, **settings}.get("cell", "lstm")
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
    def _built(self) -> tuple[Task, Splits, Vocabulary]:
        task, splits = checked_build(self.description, self.procedure.seed)
        if not splits["train"]:
            raise ProbeError("These settings leave no examples to train on.")
        vocabulary = Vocabulary.of(splits, task.writes_sequences)
        if self.architecture.is_language_model:
            splits, vocabulary = sentences_of(task, splits), vocabulary.for_a_language_model()
        if context := self.architecture.context:
            name = "a Transformer with this --context"
            vocabulary = within_context(vocabulary, splits, context, name)
        return task, splits, vocabulary

    @property
    def task(self) -> Task:
        return self._built[0]

    @property
    def splits(self) -> Splits:
        return self._built[1]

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
    def vocabulary(self) -> Vocabulary:
        return self._built[2]

    @property
    def name(self) -> str:
        procedure = self.procedure
        recipe = (
            []
            if procedure.recipe == self.description.defaults.get("recipe")
            else [procedure.recipe]
        )
        subject = [full_label(self.description), self.architecture.cell]
        if self.architecture.is_language_model:
            subject.append(self.architecture.objective)
        return slug(" ".join([*subject, *recipe, f"seed{procedure.seed}"]))

    @property
    def command(self) -> str:
        """What trains this run: a call from Python, where no command could."""
        task = self.description
        is_named = all(code.file or code.plugin for code in self.code.values())
        if not is_named or (is_own(task) and given_fields(task).keys() - task.settings().keys()):
            return self._call
        words, given = ["probe", "train", task.name], task.differences()
        if code_of(task) is not type(task):
            given["source"] = self.code["task"].reference
        elif is_own(task):
            words[-1] = self.code["task"].reference
        for name, value in (given | self._chosen).items():
            if isinstance(value, bool):
                words.append(flag(name if value else f"no_{name}"))
            elif name in options_of(type(task)) and options_of(type(task))[name].positional:
                words.append(str(value))
            else:
                values = value if isinstance(value, tuple) else [value]
                words += [word for each in values for word in (flag(name), str(each))]
        return shlex.join(words)

    @property
    def _call(self) -> str:
        task = self.description
        if is_own(task) and code_of(task) is type(task):
            kind, given = self.code["task"].name, given_fields(task)
        else:
            kind, given = f"probe.{type(task).__name__}", task.differences()
        keywords = {name: repr(value) for name, value in self._chosen.items()}
        if (code := self.code.get("cell")) and not (code.file or code.plugin):
            is_bare = isinstance(self.design, Family) and self.design == Family(self.design.build)
            holder = f"<your probe.{type(self.design).__name__} of {code.name}>"
            keywords["cell"] = code.name if is_bare else holder
        shown = {name: repr(value) for name, value in given.items()}
        if code_of(task) is not type(task):
            shown["source"] = self.code["task"].name
        fields = ", ".join(f"{name}={value}" for name, value in shown.items())
        settings = ", ".join(f"{name}={value}" for name, value in keywords.items())
        return f"probe.train({kind}({fields}), {settings})"

    @property
    def _chosen(self) -> dict[str, Any]:
        """The settings, besides the task's, that must be given to train this run."""
        task, procedure = self.description, self.procedure
        chosen = self.architecture.differences() | self.overrides
        usual = [*task.defaults, *SIZES.get(self.architecture.cell, ())]
        chosen |= {name: self.settings[name] for name in usual if name in self.settings}
        if isinstance(self.design, Family):
            chosen = {name: value for name, value in chosen.items() if name not in SHAPE}
            sizes = {name: self.settings[name] for name in self.design.takes}
            chosen |= {name: value for name, value in sizes.items() if value is not None}
        if "cell" in self.code:
            chosen["cell"] = self.code["cell"].reference
        chosen |= {k: v for k, v in procedure.differences().items() if k != "record"}
        return chosen | {"recipe": procedure.recipe, "seed": procedure.seed}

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
        return digest([*settings, code_versions(self.code)] if self.code else settings)

    @property
    def _usual(self) -> set[str]:
        return self.description.settings().keys() - self.description.differences().keys()
