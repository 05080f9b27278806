"""The network with which a plan begins. A user's own is tried first, so that it fails early."""

from collections.abc import Sequence

import torch

from probe.blame import blamed_on
from probe.errors import ProbeError
from probe.models.adapter.screening import longest_input, screen
from probe.models.adapter.wrapped import Wrapped
from probe.models.architecture import Vocabulary
from probe.models.build import build_model
from probe.models.checks import BEFORE_TRAINING, check_model, same_logits, varied
from probe.models.compute import seeded
from probe.models.family import Family
from probe.models.interface import Model
from probe.models.recurrent.cells import Cell
from probe.tasks.base import Example
from probe.training.context import within_context
from probe.training.plan import Plan


def untrained(plan: Plan) -> Model:
    if plan.design is None:
        return _built(plan, plan.vocabulary)
    vocabulary = plan.vocabulary
    if isinstance(plan.design, Family):
        vocabulary = _within_context(plan, plan.design)
    else:
        _try_a_step(plan.design, plan.architecture.cell, plan.architecture.hidden)
    # A network of its own is tried, as a wrapped one remembers what it finds out about itself.
    tried = _built(plan, vocabulary)
    if not any(weight.requires_grad for weight in tried.module.parameters()):
        raise ProbeError(f"{plan.architecture.cell} has no weights to train.")
    if isinstance(tried, Wrapped):
        screen(tried)
    examples = varied(plan.splits["train"])
    check_model(tried, examples, BEFORE_TRAINING)
    if isinstance(tried, Wrapped):
        _check_it_can_be_rebuilt(tried, _built(plan, vocabulary), examples, plan.architecture.cell)
    return _built(plan, vocabulary)


def _try_a_step(cell: Cell, name: str, hidden: int) -> None:
    term = torch.zeros(2, cell.blocks * hidden)
    previous = {part: torch.zeros(2, hidden) for part in cell.state}
    with blamed_on(f"The step of {name}"):
        state = cell.step(term, term.clone(), previous, lambda gate, values: values)
    if not isinstance(state, dict) or not state.keys() >= previous.keys():
        wanted = ", ".join(f'"{part}": …' for part in cell.state)
        raise ProbeError(f"The step of {name} must return the next state as a dict: {{{wanted}}}.")


def _check_it_can_be_rebuilt(
    tried: Model, fresh: Model, examples: Sequence[Example], name: str
) -> None:
    """A run is reopened from its code, seed and weights, and its control from the first two."""
    if shared := _trained_memory(tried).keys() & _trained_memory(fresh).keys():
        raise ProbeError(
            f"Every network that {name} builds has the same {_trained_memory(tried)[min(shared)]}, "
            "so training one would change the other seeds and its own control. Make it anew each "
            "time, or give each a `copy.deepcopy` or a `.clone()`."
        )
    if not same_logits(tried, fresh, examples):
        raise ProbeError(
            f"{name} is another network each time that it is built from one seed. Draw from "
            "torch's generator, or from `np.random` itself, which probe seeds."
        )
    with seeded(0), torch.enable_grad():
        tried.module.train()
        # One input twice, as a batch norm cannot train on a single row.
        has_gradients = tried.logits([examples[0], examples[0]]).requires_grad
        tried.module.eval()
    if not has_gradients:
        raise ProbeError(
            f"The logits of {name} have no gradient. Look for a `detach` or `no_grad`."
        )
    with blamed_on(f"Loading the weights of {name} into a new one"):
        fresh.module.load_state_dict(tried.module.state_dict())
    if not same_logits(tried, fresh, examples):
        raise ProbeError(
            f"Training changes something in {name} that is not in its state_dict, so its run could "
            "not be opened again. Keep that in a buffer, with `register_buffer`."
        )


def _trained_memory(model: Model) -> dict[int, str]:
    """The names of the weights that train, by where they are stored."""
    weights = model.module.named_parameters()
    return {each.data_ptr(): name for name, each in weights if each.requires_grad and each.numel()}


def _built(plan: Plan, vocabulary: Vocabulary) -> Model:
    return build_model(plan.architecture, vocabulary, plan.procedure.seed, plan.design)


def _within_context(plan: Plan, family: Family) -> Vocabulary:
    """The vocabulary, with the limit that the family states or that its modules prove to have."""
    examples = [example for split in plan.splits.values() for example in split]
    model, context = _built(plan, plan.vocabulary), family.context
    assert isinstance(model, Wrapped)
    shortest = min(examples, key=lambda example: len(example.input))
    model.logits([shortest])  # a forward that always fails is not one with a short context
    if (context := context or longest_input(model, known=len(shortest.input))) is None:
        return plan.vocabulary
    return within_context(plan.vocabulary, plan.splits, context, plan.architecture.cell)
