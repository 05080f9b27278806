"""Every setting that decides how a network is trained."""

from dataclasses import dataclass, replace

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

RECIPES = {"paper": (PAPERNO, FRANK_PETTY), "fast": (FAST, FAST_SEQUENCES)}
"""For a classifier, and for an encoder-decoder."""

FAST_BY_FAMILY = {
    TRANSFORMER: (replace(FAST, epochs=60, patience=20), replace(FAST_SEQUENCES, patience=5)),
    STACK: (
        replace(FAST, learning_rate=0.003),
        replace(FAST_SEQUENCES, learning_rate=0.003, patience=6),
    ),
}


def recipe_for(name: str, architecture: Architecture, writes_sequences: bool) -> Recipe:
    is_own = name == "fast" and architecture.cell in FAST_BY_FAMILY
    recipes = FAST_BY_FAMILY[architecture.cell] if is_own else RECIPES[name]
    if architecture.is_language_model:  # it has no accuracy to watch
        return replace(recipes[0], watch="loss", min_gain=0.001, patience=10)
    return recipes[writes_sequences]


@dataclass(frozen=True)
class Procedure(Settings):
    """Which recipe, from which seed, on what, and what is recorded."""

    recipe: str = option("fast", "The recipe that the other settings start from.", choices=RECIPES)
    seed: int = option(0, "Seed of the data, weights and order.", minimum=0, maximum=2**32 - 1)
    device: str = option("cpu", "cpu, cuda or cuda:N.")
    threads: int = option(1, "CPU threads. Their number affects rounding.", minimum=1, maximum=256)
    record: bool = option(True, "Record states at the end.")
    record_every: int | None = option(None, "Keep weights and states every N epochs.", minimum=1)
