"""Gradient descent for the built-in recurrent networks: faster than the plain one, and equal to it.

`deferred` takes any of them. `traced` repeats its steps faster on a CPU, and `replayed` on a GPU.
`written_out` is for Paperno's recipe on a CPU, with the compiled loops in `kernels`.
"""

from torch.optim import Optimizer

from probe.models.interface import Model
from probe.models.recurrent import cells
from probe.models.recurrent.classifier import Classifier
from probe.models.recurrent.network import Network
from probe.training.descent import Descent, Predictive
from probe.training.fast.replayed import Replayed
from probe.training.fast.traced import Traced
from probe.training.recipes import Recipe

KNOWN_STEPS = (cells.tanh_step, cells.relu_step, cells.gru_step, cells.lstm_step)


def fastest_descent(model: Model, optimizer: Optimizer, recipe: Recipe) -> Descent:
    if model.output == "next-token":
        return Predictive(model, optimizer, recipe)
    if not isinstance(model, Network) or model.has_a_stack:
        return Descent(model, optimizer, recipe)
    if model.encoder.cell.step not in KNOWN_STEPS:
        return Descent(model, optimizer, recipe)
    if model.device.type == "cuda":
        return Replayed(model, optimizer, recipe)
    encoder = model.encoder
    one_chain = recipe.batch_size == encoder.layers == len(encoder.suffixes) == 1
    plain_adam = recipe.optimizer == "adam" and not recipe.clip
    written_out = encoder.cell.step is not cells.relu_step
    if isinstance(model, Classifier) and one_chain and plain_adam and written_out:
        from probe.training.fast.written_out import WrittenOut  # Numba is slow to load

        return WrittenOut(model, optimizer, recipe)
    return Traced(model, optimizer, recipe)
