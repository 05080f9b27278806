"""Every setting that decides how a network is trained."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from probe.models.architecture import STACK, TRANSFORMER, Architecture
from probe.runs.recipe import Recipe
from probe.settings import Settings, option

PAPERNO = Recipe()
FRANK_PETTY = Recipe(
    optimizer="sgd",
    learning_rate=0.01,
    weight_decay=0,
    batch_size=5,
    pool=500,
    teacher_forcing=0.5,
    patience=3,
    watch="loss",
    min_gain=0.005,
    keep="previous",
)
FAST = Recipe(
    weight_decay=0, clip=1, batch_size=64, min_steps=20, await_curriculum=True, keep="best"
)
FAST_SEQUENCES = replace(FAST, batch_size=32, pool=512, epochs=30, patience=4)


class Recipes(NamedTuple):
    for_labels: Recipe
    for_sequences: Recipe


RECIPES = {"paper": Recipes(PAPERNO, FRANK_PETTY), "fast": Recipes(FAST, FAST_SEQUENCES)}
FAST_BY_FAMILY = {
    TRANSFORMER: Recipes(
        for_labels=replace(FAST, epochs=60, patience=20),
        for_sequences=replace(FAST_SEQUENCES, patience=5),
    ),
    STACK: Recipes(
        for_labels=replace(FAST, learning_rate=0.003),
        for_sequences=replace(FAST_SEQUENCES, learning_rate=0.003, patience=6),
    ),
}


def recipe_for(name: str, architecture: Architecture, writes_sequences: bool) -> Recipe:
    recipes = RECIPES[name]
    if name == "fast":
        recipes = FAST_BY_FAMILY.get(architecture.cell, recipes)
    if architecture.is_language_model:  # it has no accuracy to watch
        return replace(recipes.for_labels, watch="loss", min_gain=0.001, patience=10)
    return recipes.for_sequences if writes_sequences else recipes.for_labels


@dataclass(frozen=True)
class Procedure(Settings):
    """Which recipe, from which seed, on what, and what is recorded."""

    recipe: str = option("fast", "The recipe that the other settings start from.", choices=RECIPES)
    seed: int = option(0, "Seed of the data, weights and order.", minimum=0, maximum=2**32 - 1)
    device: str = option("cpu", "cpu, cuda or cuda:N.")
    threads: int = option(1, "CPU threads. Their number affects rounding.", minimum=1, maximum=256)
    record: bool = option(True, "Record states at the end.")
    record_every: int | None = option(None, "Keep weights and states every N epochs.", minimum=1)
