"""What `run.json` holds in format 1. A run that needs no more is written in that format.

Readers of format 1 refuse a key that they do not know inside `task`, `model` or `vocabulary`. So
a later field is left out while it has its default, and otherwise makes the run format 2.
"""

from dataclasses import fields
from typing import Any

from probe.settings import default_of

KEYS = {
    "run": "task model vocabulary seed splits recipe overrides accuracy counts scores training "
    "warnings weights_sha256 history_sha256 command versions finished",
    "model": "cell hidden embedding layers bidirectional nonlinearity attention one_hot",
    "vocabulary": "inputs outputs longest_output",
}
"""Under `run`, list too any later key that a reader of format 1 may safely pass over."""

TASK_KEYS = {
    "possessive": "name branching complexity curriculum people relations reverse share "
    "train_up_to split_seed universe",
    "reflexive": "name experiment withhold gender female_names male_names distractor split_seed",
    "automaton": "name file max_length examples inputs classes definition",
    "data": "name file dev test input_column target_column model digest word_order",
}
CELLS = ("lstm", "gru", "srn")


def in_oldest_format(manifest: Any, data: dict[str, Any]) -> dict[str, Any]:
    """`data`, which is the manifest as JSON, with the lowest `format_version` that can hold it."""
    later = {"format_version": 2} | data
    task = manifest.task
    if task.name not in TASK_KEYS or manifest.code or data["model"].get("cell") not in CELLS:
        return later
    parts = {
        "task": _reduced(task, data["task"], TASK_KEYS[task.name]),
        "model": _reduced(manifest.model, data["model"], KEYS["model"]),
        "vocabulary": _reduced(manifest.vocabulary, data["vocabulary"], KEYS["vocabulary"]),
    }
    whole = _reduced(manifest, data, KEYS["run"])
    if whole is None or None in parts.values():
        return later
    return {"format_version": 1} | whole | parts


def _reduced(instance: Any, data: dict[str, Any], keys: str) -> dict[str, Any] | None:
    """`data` with only these keys, or None if another of them does not have its default."""
    defaults = {each.name: default_of(each) for each in fields(instance)}
    known = keys.split()
    later = [key for key in data if key not in known]
    if any(key not in defaults or getattr(instance, key) != defaults[key] for key in later):
        return None
    return {key: value for key, value in data.items() if key in known}
