"""The network with which a plan begins. A user's own is tried first, so that it fails early."""

from dataclasses import replace

from probe.errors import ProbeError
from probe.models.adapter.screening import longest_input, screen
from probe.models.adapter.wrapped import Wrapped
from probe.models.architecture import Vocabulary
from probe.models.build import build_model
from probe.models.checks import BEFORE_TRAINING, check_model, varied
from probe.models.family import Family
from probe.models.interface import Model
from probe.training.plan import Plan


def untrained(plan: Plan) -> Model:
    if plan.design is None:
        return _built(plan, plan.vocabulary)
    vocabulary = plan.vocabulary
    if isinstance(plan.design, Family):
        vocabulary = _within_context(plan, plan.design)
    # A network of its own is tried, as a wrapped one remembers what it finds out about itself.
    tried = _built(plan, vocabulary)
    if not any(weight.requires_grad for weight in tried.module.parameters()):
        raise ProbeError(f"{plan.architecture.cell} has no weights to train.")
    if isinstance(tried, Wrapped):
        screen(tried)
    check_model(tried, varied(plan.splits["train"]), BEFORE_TRAINING)
    return _built(plan, vocabulary)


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
    needed = max(max(len(each.input), len(each.target + model.ending)) for each in examples)
    if needed > context:
        raise ProbeError(
            f"The task has an example of {needed} tokens, but {plan.architecture.cell} can take no "
            f"more than {context}."
        )
    written = plan.vocabulary.longest_output
    return replace(
        plan.vocabulary, longest_input=context, longest_output=written and min(written, context)
    )
