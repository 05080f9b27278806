"""Settings and columns of `results.csv`, as a reader would say them."""

from collections.abc import Mapping
from typing import Any

ROW = "row"
"""Stands beside a table's settings for the label of one of its `rows`."""

PHRASES = {
    ROW: "{}",
    "attention": "{} attention",
    "branching": "{} branching",
    "cell": "{}",
    "curriculum": "{} curriculum",
    "curriculum_counts": "counting {}",
    "hidden": "{} units",
    "people": "{} people",
    "recipe": "{} recipe",
    "source": "{}",
    "task": "{}",
    "withhold": "{} names withheld",
}
SPECIAL = {
    ("attention", "none"): "no attention",
    ("bidirectional", False): "one direction",
    ("cell", "gru"): "GRU",
    ("cell", "lstm"): "LSTM",
    ("cell", "srn"): "SRN",
    ("cell", "transformer"): "Transformer",
    ("curriculum", "none"): "no curriculum",
    ("weight_decay", 0): "no weight decay",
}
COLUMNS = {
    "accuracy_dev": "dev accuracy",
    "accuracy_test": "test accuracy",
    "accuracy_test=1": "share of runs with a perfect test score",
    "accuracy_train": "training accuracy",
    "complexity_seen": "top complexity seen",
    "epochs_run": "number of epochs",
}


def setting_in_words(name: str, value: Any) -> str:
    if isinstance(value, list):
        return " pooled with ".join(setting_in_words(name, each) for each in value)
    if isinstance(value, str | int | float) and (name, value) in SPECIAL:
        return SPECIAL[name, value]
    spaced = name.replace("_", " ")
    if isinstance(value, bool):
        return spaced if value else f"not {spaced}"
    return PHRASES[name].format(value) if name in PHRASES else f"{spaced} {value}"


def settings_in_words(settings: Mapping[str, Any]) -> str:
    return ", ".join(filter(None, (setting_in_words(*each) for each in settings.items())))


def measure_in_words(measure: str, names: Mapping[str, str]) -> str:
    """`names` are the study's own."""
    if known := names.get(measure) or COLUMNS.get(measure):
        return known
    column, is_counted, values = measure.partition("=")
    if is_counted:
        wanted = " or ".join(f"“{value}”" for value in values.split("|"))
        return f"share of runs whose {measure_in_words(column, names)} is {wanted}"
    kind, _, rest = column.partition("_")
    if kind == "accuracy" and rest:
        return f"accuracy on the {rest} set"
    if kind == "fresh" and rest:
        return f"accuracy on new inputs of complexity {rest.replace('-', '–')}"
    return column.replace("_", " ")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
