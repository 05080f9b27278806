"""Which word or class each of a foreign model's rows stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from probe.errors import ProbeError, listing, unknown
from probe.models.architecture import Vocabulary
from probe.tasks import Automaton, Language
from probe.tasks.base import Splits, Task

Names = Sequence[str] | Mapping[str, int]
"""In the order of their ids, or with them."""


def usual_vocabulary(task: Task, splits: Splits, classes: int) -> Vocabulary:
    """Inputs in the order of the task's file, and classes sorted, as numbers if they all are."""
    usual = Vocabulary.of(getattr(task, "tables", splits), writes_sequences=False)
    if isinstance(task, Automaton | Language):
        # The network may or may not have a row for an output that no input reaches.
        reached = task.machine.answers if task.machine else usual.outputs
        usual = Vocabulary(task.inputs, task.classes if len(task.classes) == classes else reached)
    if all(output.isdecimal() for output in usual.outputs):
        return replace(usual, outputs=sorted(usual.outputs, key=int))
    return usual


def ids_by_name(
    kind: str, given: Names | None, needed: Sequence[str], rows: int | None = None
) -> dict[str, int]:
    """Spelt as the task spells them. If `rows` is known, a list must name every one."""
    listed = list(needed if given is None else given)
    names = ["_".join(str(name).split()) for name in listed]
    spelling = {name.casefold(): name for name in set(needed).difference(names)}
    known = set(needed)
    names = [name if name in known else spelling.get(name.casefold(), name) for name in names]
    if rows is not None and not isinstance(given, Mapping) and len(names) != rows:
        source = "the task has" if given is None else f"--{kind} names"
        raise ProbeError(
            f"The network has {rows} {kind}, but {source} {len(names)}: {listing(names)}. Name "
            f"every row in order with --{kind}, giving any name to an unused one such as padding."
        )
    if missing := known.difference(names):
        left_out = [name for name in needed if name in missing]
        raise ProbeError(f"--{kind} leaves out {listing(left_out)}, which the task uses.")
    if isinstance(given, Mapping):
        return _with_ids(kind, names, given, rows)
    if len(set(names)) < len(names) or "" in names:
        raise ProbeError(f"--{kind} has an empty or repeated name: {listing(names)}.")
    return {name: index for index, name in enumerate(names)}


def by_row(ids: Mapping[str, int], rows: int) -> list[str]:
    """A name for every row: the first that has its id, or else a made-up one."""
    names = {index: name for name, index in reversed(list(ids.items()))}
    return [names.get(row, f"<id_{row}>") for row in range(rows)]


def id_of(argument: str, token: str | int | None, kind: str, ids: Mapping[str, int]) -> int | None:
    if token is None or isinstance(token, int):
        return token
    if token not in ids:
        raise ProbeError(f"{unknown(f'{argument} token', token, ids)} Name it among the {kind}.")
    return ids[token]


def _with_ids(
    kind: str, names: Sequence[str], given: Mapping[str, int], rows: int | None
) -> dict[str, int]:
    for name, index in given.items():
        if not hasattr(index, "__index__") or index < 0 or (rows is not None and index >= rows):
            wanted = "a whole number from 0" + ("" if rows is None else f" to {rows - 1}")
            raise ProbeError(f"In {kind}, the id of {name!r} should be {wanted}, not {index!r}.")
    # A tokenizer's vocabulary may hold white space, which no input of ours can.
    ids = {name: int(index) for name, index in zip(names, given.values(), strict=True) if name}
    return ids | {name: int(given[name]) for name in ids if name in given}
