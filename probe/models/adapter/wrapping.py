"""All that a run stores about a user's module, but its weights."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from probe.models.architecture import Output, Vocabulary
from probe.models.sites import Role


@dataclass(frozen=True)
class Wrapping:
    module: str
    """The name of its class."""
    output: Output
    input_ids: list[int]
    """For each of the vocabulary's inputs."""
    task_words: int
    """How many of those, from the first, the task uses. The others may be such as padding."""
    output_ids: list[int]
    """The column of logits for each of the vocabulary's outputs, and then for a sequence's end."""
    bos: int | None = None
    eos: int | None = None
    """Input ids; but a sequence's are the decoder's, and a language model only predicts `eos`."""
    probabilities: bool = False
    """Whether `forward` gives probabilities in place of logits."""
    sites: dict[str, Role] = field(default_factory=dict)
    """The submodules that the user named."""
    longest_example: int = 0
    """In words. A site must have a vector for each of so many."""
    parameters: int = 0
    design: str = ""
    """A hash of its submodules and their settings, and of `forward`."""
    fingerprint: list[float] = field(default_factory=list)
    """A few of its logits, by which to tell that the code given later is the same function."""

    def fits(self, vocabulary: Vocabulary) -> bool:
        outputs = len(vocabulary.outputs)
        if self.output == "sequence":
            outputs += 1  # its end
        predicts_end = self.eos is not None and self.output in ("next-token", "sequence")
        return (
            0 < self.task_words <= len(self.input_ids) == len(vocabulary.inputs)
            and sorted(self.output_ids) == list(range(outputs))
            and (not predicts_end or self.eos in self.output_ids)
        )

    @property
    def label(self) -> str:
        return self.module

    def settings(self) -> dict[str, Any]:
        return {"cell": self.module} | self.differences()

    def differences(self) -> dict[str, Any]:
        names = ("output", "parameters", "bos", "eos", "design")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Functions:
    """How the user says that the module is called. Each takes the module first."""

    forward: Callable[..., Any] | None = None
    step: Callable[..., Any] | None = None
    generate: Callable[..., Any] | None = None

    def given(self) -> dict[str, Callable[..., Any]]:
        return {role: function for role, function in vars(self).items() if function is not None}
