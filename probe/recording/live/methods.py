"""Whether the model is at work, when it was not called as `model(...)`."""

import inspect
from collections.abc import Iterator
from types import CodeType

from torch import nn


class Methods:
    """No hook sees `model.forward(...)` or `model.encode(...)` begin.

    A batch that is sorted there takes its labels unsorted, and one that the user sorts takes them
    sorted. The operations are the same, so only the stack tells the two apart.
    """

    def __init__(self, model: nn.Module) -> None:
        kinds = {kind for module in model.modules() for kind in type(module).__mro__}
        own = (kind for kind in kinds if not kind.__module__.startswith("torch."))
        functions = (each for kind in own for each in vars(kind).values())
        unwrapped = (inspect.unwrap(each) for each in functions if inspect.isfunction(each))
        codes = {each.__code__ for each in unwrapped if inspect.isfunction(each)}
        self._codes = codes - set(_running())  # the `with` block may itself stand in a method

    @property
    def are_running(self) -> bool:
        return not self._codes.isdisjoint(_running())


def _running() -> Iterator[CodeType]:
    frame = inspect.currentframe()
    while frame is not None:
        yield frame.f_code
        frame = frame.f_back
