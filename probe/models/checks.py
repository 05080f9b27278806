"""What every model must do for findings about it to hold, as experiments on a few inputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from probe.errors import ProbeError
from probe.models.interface import Model
from probe.models.reach import GradientTap
from probe.models.sites import At, Edit, Site
from probe.models.tap import Tap
from probe.tasks.base import Example

MOST_LENGTHS = 6
TOLERANCE = 1e-4
Check = Callable[[Model, Sequence[Example]], None]


class CheckFailed(ProbeError):
    """What a check found."""


def varied(examples: Sequence[Example]) -> list[Example]:
    """Two of each of the shortest lengths, so that some are padded and some are not."""
    by_length: dict[int, list[Example]] = {}
    for example in dict.fromkeys(examples):
        by_length.setdefault(len(example.input), []).append(example)
    lengths = sorted(by_length)[:MOST_LENGTHS]
    return [example for length in reversed(lengths) for example in by_length[length][:2]]


@torch.no_grad()
def check_model(
    model: Model, examples: Sequence[Example], checks: Mapping[str, Check] | None = None
) -> None:
    for name, check in (checks or CHECKS).items():
        try:
            check(model, examples)
        except Exception as error:  # a user's code may fail in any way
            cause = error if isinstance(error, ProbeError) else f"{type(error).__name__}: {error}"
            raise ProbeError(f"The model fails the check that {name}. {cause}") from error


@torch.no_grad()
def same_logits(first: Model, second: Model, examples: Sequence[Example]) -> bool:
    return _same_answers(first, examples, first.logits(examples), second.logits(examples))


def check_repeats(model: Model, examples: Sequence[Example]) -> None:
    if not same_logits(model, model, examples):
        raise CheckFailed(
            "Two passes differ: it draws random numbers, or keeps a state between calls."
        )


def check_tracing(model: Model, examples: Sequence[Example]) -> None:
    logits, traced = _traced(model, examples)
    if not _same_answers(model, examples, logits, model.logits(examples)):
        raise CheckFailed("Its logits differ while its sites are traced.")
    for site in model.sites.values():
        width = traced[site.name][0].shape[1]
        if site.width not in (None, width):
            raise CheckFailed(f"{site.name} should have {site.width} units, but has {width}.")


def check_padding(model: Model, examples: Sequence[Example]) -> None:
    logits, together = _traced(model, examples)
    for row, example in enumerate(examples):
        own_logits, alone = _traced(model, [example])
        if not _same_answers(model, [example], logits[row, None], own_logits):
            raise CheckFailed(f"Its logits for “{example.text}” differ alone and in a batch.")
        for name in alone:
            if not model.close(alone[name][0], together[name][row], TOLERANCE):
                raise CheckFailed(f"{name} differs for “{example.text}” alone and in a batch.")


def check_stepping(model: Model, examples: Sequence[Example]) -> None:
    stepped = _decoded_as_in_one_pass if model.output == "sequence" else _read_as_in_one_pass
    for example in examples:
        if not stepped(model, example):
            raise CheckFailed(f"The two give different logits for “{example.text}”.")


def check_edits(model: Model, examples: Sequence[Example]) -> None:
    """A site may rightly have no effect, but not if the logits are computed from it."""
    logits = model.logits(examples)
    for site in _editable(model):
        left_alone = _edited(model, examples, site, _unchanged)
        if not _same_answers(model, examples, left_alone, logits):
            raise CheckFailed(f"Putting back the values of {site.name} changes the logits.")
        first_only = _edited(model, examples, site, _scrambled_in_the_first_input)
        if not _same_answers(model, examples[1:], first_only[1:], logits[1:]):
            raise CheckFailed(f"An edit to {site.name} in one input changes the logits of another.")
        if not first_only.equal(left_alone) or _has_effect(model, examples, site, logits):
            continue
        if GradientTap(len(examples), site.name).reaches(lambda tap: model.logits(examples, tap)):
            raise CheckFailed(
                f"The logits depend on {site.name}, but an edit to it is ignored. A cell must go "
                "on with what `gate` returns, and a module with what its submodule returns."
            )


BEFORE_TRAINING: dict[str, Check] = {
    "one input has one answer": check_repeats,
    "tracing changes no answer": check_tracing,
    "padding and the rest of a batch change nothing": check_padding,
    "stepping equals the forward pass": check_stepping,
}
CHECKS = BEFORE_TRAINING | {"an edit has its effect": check_edits}


@torch.no_grad()
def without_effect(model: Model, examples: Sequence[Example]) -> list[str]:
    """The sites that can be scrambled at every position, and leave every logit as it was."""
    logits = model.logits(examples)
    sites = _editable(model)
    return [site.name for site in sites if not _has_effect(model, examples, site, logits)]


def _has_effect(model: Model, examples: Sequence[Example], site: Site, logits: Tensor) -> bool:
    scrambled = _edited(model, examples, site, _scrambled)
    if not _same_answers(model, examples, scrambled, logits):
        return True
    # An edited pass may round otherwise than a plain one, so a slight effect needs its like.
    return not scrambled.equal(_edited(model, examples, site, _unchanged))


def _editable(model: Model) -> list[Site]:
    return [site for site in model.sites.values() if site.editable]


def _edited(
    model: Model, examples: Sequence[Example], site: Site, change: Callable[[Tensor, At], Tensor]
) -> Tensor:
    return model.logits(examples, Tap(range(len(examples)), [Edit(site.name, change)]))


def _unchanged(values: Tensor, at: At) -> Tensor:
    return values


def _scrambled(values: Tensor, at: At) -> Tensor:
    """Halfway to noise, which no normalisation undoes and which keeps a gate within 0 and 1."""
    noise = torch.rand(values.shape, generator=torch.Generator().manual_seed(0))
    return (values + noise.to(values)) / 2


def _scrambled_in_the_first_input(values: Tensor, at: At) -> Tensor:
    return _scrambled(values, at).where((at.inputs == 0)[:, None].to(values.device), values)


def _traced(model: Model, examples: Sequence[Example]) -> tuple[Tensor, dict[str, list[Tensor]]]:
    """The logits, and by site each example's [steps, width] without padding."""
    tap = Tap(range(len(examples)), keep=lambda name: True)
    logits = model.logits(examples, tap)
    traced: dict[str, list[Tensor]] = {}
    for name, site in model.sites.items():
        if not tap.has_kept(name):
            raise CheckFailed(
                f"It declares {name}, but never shows it. Pass a gate through `gate`."
            )
        for example, values in zip(examples, tap.kept(name), strict=True):
            steps = {
                "encoder": len(example.input + model.closing),
                "decoder": len(example.target + model.ending),
            }
            columns = None if site.width else steps[site.over]
            traced.setdefault(name, []).append(values[: steps[site.side], :columns])
    return logits, traced


def _read_as_in_one_pass(model: Model, example: Example) -> bool:
    stepping = model.stepping()
    state = stepping.start()
    for word in example.input:
        state = stepping.step(state, torch.tensor([model.input_ids[word]], device=model.device))
    stepped, whole = stepping.read(state), model.logits([example])[:, -1]
    return model.close(stepped.log_softmax(dim=-1), whole.log_softmax(dim=-1), TOLERANCE)


def _decoded_as_in_one_pass(model: Model, example: Example) -> bool:
    """What a decoder writes step by step is as likely when it is fed all of it at once."""
    (prediction,) = model.respond([example.input])
    limit = model.vocabulary.longest_output or 0
    fed = [replace(example, target=prediction.output[: limit - 1])]
    written = [model.output_ids[word] for word in prediction.output] + [len(model.output_ids)]
    scores = model.logits(fed)[0].log_softmax(dim=-1)
    total = scores[range(len(scores)), written[:limit]].sum()
    return model.close(total, torch.tensor(prediction.log_probability), TOLERANCE)


def _same_answers(model: Model, examples: Sequence[Example], first: Tensor, second: Tensor) -> bool:
    steps = torch.tensor([model.most_steps(example) for example in examples])

    def unpadded(logits: Tensor) -> Tensor:
        return logits.cpu()[torch.arange(logits.shape[1]) < steps[:, None]]

    return model.close(unpadded(first), unpadded(second), TOLERANCE)
