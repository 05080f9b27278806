"""The settings of training that a run stores."""

from dataclasses import dataclass

from probe.settings import Settings, option


@dataclass(frozen=True)
class Recipe(Settings):
    """The defaults are Paperno's, from his code."""

    optimizer: str = option("adam", "The optimiser.", choices=("adam", "sgd"))
    learning_rate: float = option(1e-3, "The learning rate.", minimum=0)
    weight_decay: float = option(9e-3, "L2 decay on every parameter (not AdamW's).", minimum=0)
    clip: float = option(0.0, "Largest norm of the gradient; 0 for no clipping.", minimum=0)
    batch_size: int = option(1, "Most examples in a batch.", minimum=1)
    min_steps: int = option(1, "Shrink batches until an epoch has about this many.", minimum=1)
    pool: int = option(1, "Sort this many examples by target length before batching.", minimum=1)
    teacher_forcing: float = option(
        1.0, "Chance that a decoder is fed the target at a step.", minimum=0, maximum=1
    )
    epochs: int = option(100, "Most epochs.", minimum=1)
    patience: int = option(22, "Stop after this many epochs without a gain.", minimum=1)
    watch: str = option("accuracy", "Dev accuracy, or mean loss.", choices=("accuracy", "loss"))
    min_gain: float = option(0.0, "The least change that counts as a gain.", minimum=0)
    await_curriculum: bool = option(False, "Count patience only once every complexity is in.")
    keep: str = option(
        "last", "Which epoch's weights to keep.", choices=("last", "best", "previous")
    )
