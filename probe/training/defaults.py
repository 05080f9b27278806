"""What a run takes where its user is silent: the family's defaults, and then the task's."""

from collections.abc import Mapping
from typing import Any

from probe.errors import ProbeError
from probe.models.architecture import STACK, TRANSFORMER, settings_foreign_to
from probe.models.designs import Design
from probe.models.family import SHAPE, Family
from probe.settings import flag

Given = Mapping[str, Any]

USUAL_SIZES = {TRANSFORMER: {"hidden": 64, "layers": 2}, STACK: {"hidden": 64}}


def with_defaults(given: Given, of_task: Given, cell: str, design: Design | None) -> dict[str, Any]:
    """`cell` is a built-in name, or else that of the user's `design`."""
    foreign = settings_foreign_to(cell)
    usual = {name: value for name, value in of_task.items() if name not in foreign}
    if design:
        usual = _for_own(design, cell, usual, given)
    elif cell in USUAL_SIZES:
        usual = _for_family(cell, usual)
    chosen = usual | dict(given) | {"cell": cell}
    if chosen.get("objective") == "next-token":
        _check_prediction(chosen, design)
        if "attention" not in given:
            chosen.pop("attention", None)
    return chosen


def _for_own(design: Design, name: str, usual: Given, given: Given) -> dict[str, Any]:
    """A setting that it would ignore must not go on record."""
    ignored, own = {"nonlinearity"}, {}
    if isinstance(design, Family):
        ignored, own = set(SHAPE) - set(design.takes), design.defaults
    if refused := ignored & given.keys():
        raise ProbeError(f"{name} takes no {min(refused)}, so {flag(min(refused))} has no effect.")
    return {setting: value for setting, value in usual.items() if setting not in ignored} | own


def _for_family(family: str, usual: Given) -> dict[str, Any]:
    """A task's sizes and recipe are meant for its own cell, which is seldom this."""
    own = USUAL_SIZES[family] | {"recipe": "fast"}
    if str(usual.get("cell")).lower() == family:
        return own | dict(usual)
    # A stack network's decoder can attend as any recurrent one does.
    dropped = set(SHAPE) - ({"attention"} if family == STACK else set())
    return {name: value for name, value in usual.items() if name not in dropped} | own


def _check_prediction(chosen: Given, design: Design | None) -> None:
    if isinstance(design, Family):
        raise ProbeError(
            "probe trains a family of your own only on a task's answers. Train the language model "
            'yourself, and give it to probe.wrap with output="next-token".'
        )
    if chosen.get("watch") == "accuracy":
        raise ProbeError("A language model has no accuracy to watch. Give --watch loss.")
