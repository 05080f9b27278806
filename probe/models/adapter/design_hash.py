"""What two modules must share to be seeds of one model: all that can be seen but their weights."""

from collections.abc import Callable
from typing import Any

from torch import nn

from probe.hashes import digest
from probe.models.adapter.wrapping import Functions

PLAIN = (bool, int, float, str)
NOT_OF_THE_DESIGN = ("seed", "path", "name", "device", "training")


def design_hash(module: nn.Module, functions: Functions) -> str:
    """A hash. A count of parameters would miss such as the number of heads, or an activation."""
    submodules = [
        [name, type(each).__name__, _settings(each)] for name, each in module.named_modules()
    ]
    shapes = [list(weight.shape) for weight in module.parameters()]
    forward = functions.forward and _instructions(functions.forward)
    return digest([submodules, shapes, forward])[:8]


def _settings(module: nn.Module) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(module).items()
        if isinstance(value, PLAIN)
        and not name.startswith("_")
        and not any(word in name for word in NOT_OF_THE_DESIGN)
    }


def _instructions(function: Callable[..., Any]) -> list[object]:
    """The same for a lambda however often it is written out."""
    if (code := getattr(function, "__code__", None)) is None:
        return [type(function).__name__]
    constants = [each for each in code.co_consts if isinstance(each, PLAIN)]
    return [code.co_code.hex(), code.co_names, constants]
