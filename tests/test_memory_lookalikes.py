"""`memory` on networks that only look like a counter or a stack, and on those with little room."""

import re

import pytest
import stores
import torch
from stores import LANGUAGES

import probe
from probe.errors import NotApplicable


def analysed(run, max_depth=12):
    result = probe.analyze("memory", run, max_depth=max_depth)
    return result.runs[0], result.findings[0]


def modulo(period):
    def accepts(text):
        return bool(re.fullmatch("a+b+", text)) and (2 * text.count("a") - len(text)) % period == 0

    return accepts


def test_a_count_modulo_a_small_number_is_a_finite_machine():
    found, _ = analysed(stores.answering("anbn", modulo(5), longest=20))
    assert (found["kind"], found["states"], found["witness"]) == ("finite", 12, None)


def test_a_count_modulo_a_large_number_is_followed_only_until_it_goes_round():
    run = stores.answering("anbn", modulo(37))
    found, _ = analysed(run, max_depth=50)
    assert (found["follows_to_depth"], found["fails_at_depth"]) == (36, 37)
    assert run.predict(found["witness"]["input"]) == ["True"]


@pytest.mark.parametrize(("cap", "finite_states"), [(7, 15), (9, None)])
def test_a_count_that_saturates_is_claimed_only_so_far(cap, finite_states):
    """The data go to depth 7, so no finite machine that is made from them knows of a later cap."""

    def accepts(text):
        return bool(re.fullmatch("a+b+", text)) and min(text.count("a"), cap) == text.count("b")

    found, finding = analysed(stores.answering("anbn", accepts))
    assert (found["follows_to_depth"], found["finite_states"]) == (cap - 1, finite_states)
    assert finding.startswith(f"Up to a depth of {cap - 1}, the network answers as if it counts")
    assert ("may be bounded" in finding) == bool(finite_states)


def test_a_fault_at_one_depth_between_the_rungs_is_found():
    def accepts(text):
        return LANGUAGES["anbn"].accepts(text) and len(text) != 36

    found, _ = analysed(stores.answering("anbn", accepts), max_depth=25)
    assert found["fails_at_depth"] == 18


def on_dyck_2(accepts):
    task = probe.Language("dyck-2", max_length=12, examples=600)
    model = stores.Deciding("()[]", accepts)
    return probe.wrap(model, task, inputs=list("()[]"), classes=stores.CLASSES, save=False)


def test_two_counters_are_not_taken_for_one():
    found, _ = analysed(on_dyck_2(stores.interleaved), max_depth=4)
    assert found["kind"] == "unexplained"


def test_a_counter_that_remembers_the_last_two_brackets_keeps_no_stack():
    def accepts(text):
        due = []
        for each in text:
            if each in stores.CLOSING:
                due = [None] * (len(due) - 1) + due[-1:] + [stores.CLOSING[each]]
            elif not due or due.pop() not in (each, None):
                return False
        return not due

    found, _ = analysed(on_dyck_2(accepts), max_depth=4)
    assert found["kind"] in ("counter", "unexplained")


@pytest.mark.parametrize(("name", "states"), [("(ab|ba)*", 4), ("dyck-1 to depth 3", 5)])
def test_a_finite_machine_is_found_in_a_short_context(name, states):
    found, _ = analysed(stores.answering(name, longest=10, context=10))
    assert (found["kind"], found["states"]) == ("finite", states)


@pytest.mark.parametrize("context", [6, 8, 10])
def test_a_counter_in_a_short_context_is_not_called_finite(context):
    found, finding = analysed(stores.answering("anbn", longest=context, context=context))
    assert (found["kind"], found["tested_depth"]) == ("counter", context // 2)
    assert "the model's context ends the test" in finding


@pytest.mark.parametrize(("name", "context"), [("dyck-1", 5), ("dyck-1 to depth 3", 8)])
def test_without_room_for_depth_it_cannot_tell(name, context):
    with pytest.raises(NotApplicable, match="no room for inputs that are deep enough"):
        analysed(stores.answering(name, longest=context, context=context))


@pytest.mark.parametrize(("objective", "context"), [("label", 10), ("next-token", 8)])
def test_a_transformer_is_kept_within_its_context(objective, context, tmp_path):
    task = probe.Language(regex="(ab|ba)*", examples=200, max_length=8)
    sizes = {"hidden": 8, "heads": 2, "layers": 1, "context": context, "positions": "learned"}
    settings = {"cell": "transformer", "objective": objective, "epochs": 2} | sizes
    run = probe.train(task, out=tmp_path / "run", **settings)
    found, _ = analysed(run)
    assert not found["has_store"]


class ExpectsBrackets(torch.nn.Module):
    """A language model of Dyck-1, whose ids are (, ), the start and the end."""

    def __init__(self):
        super().__init__()
        self.margin = torch.nn.Parameter(torch.tensor(20.0))

    def forward(self, ids):
        level = ((ids == 0).long() - (ids == 1).long()).cumsum(dim=1)
        return self.margin * torch.stack([level >= 0, level > 0, ids < 0, level == 0], dim=-1)


def test_a_language_model_that_counts_is_a_counter():
    task = probe.Language("dyck-1-depth-4", max_length=10, examples=300)
    words = ["(", ")", "<s>", "</s>"]
    run = probe.wrap(
        ExpectsBrackets(),
        task,
        inputs=words,
        output="next-token",
        bos="<s>",
        eos="</s>",
        save=False,
    )
    found, _ = analysed(run)
    assert (found["kind"], found["push"], found["pop"]) == ("counter", ["("], [")"])
    assert (found["witness"], found["matches_task"]) == (None, False)
