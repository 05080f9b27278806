"""Gradient descent, faster than with stock modules and optimisers, and equal to it.

`deferred` trains any network. `traced` repeats its steps faster on a CPU, and `replayed` on a GPU.
`written_out` is for Paperno's recipe on a CPU, with the compiled loops in `kernels`.
"""

from torch.optim import Optimizer

from probe.models.recurrent import cells
from probe.models.recurrent.classifier import Classifier
from probe.models.recurrent.network import Network
from probe.training.fast.deferred import Deferred
from probe.training.fast.descent import Descent
from probe.training.fast.replayed import Replayed
from probe.training.fast.traced import Traced
from probe.training.recipes import Recipe


def fastest_descent(network: Network, optimizer: Optimizer, recipe: Recipe) -> Descent:
    if network.device.type == "cuda":
        return Replayed(network, optimizer, recipe)
    encoder = network.encoder
    one_chain = recipe.batch_size == encoder.layers == len(encoder.suffixes) == 1
    plain_adam = recipe.optimizer == "adam" and not recipe.clip
    known_cell = encoder.cell.step in (cells.tanh_step, cells.gru_step, cells.lstm_step)
    if isinstance(network, Classifier) and one_chain and plain_adam and known_cell:
        from probe.training.fast.written_out import WrittenOut  # Numba is slow to load

        return WrittenOut(network, optimizer, recipe)
    return (Traced if known_cell else Deferred)(network, optimizer, recipe)
