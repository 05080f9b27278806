"""`run.json`: everything about a run but its weights, data and states."""

import json
import platform
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from probe.errors import ProbeError, unknown
from probe.files import check_version, write_whole
from probe.models.architecture import Architecture, Vocabulary
from probe.tasks import TASKS
from probe.tasks.base import Task
from probe.version import __version__

FORMAT_VERSION = 1
MANIFEST = "run.json"


def library_versions(*libraries: str) -> dict[str, str]:
    own = {"probe": __version__, "python": platform.python_version()}
    return own | {name: version(name) for name in ("torch", "numpy", *libraries)}


@dataclass(frozen=True)
class Manifest:
    task: Task
    model: Architecture
    vocabulary: Vocabulary
    seed: int
    splits: list[str]
    recipe: dict[str, Any] = field(default_factory=lambda: {"name": "imported"})
    overrides: dict[str, Any] = field(default_factory=dict)
    """The recipe's settings that were changed."""
    accuracy: dict[str, float] = field(default_factory=dict)
    counts: dict[str, list[int]] = field(default_factory=dict)
    """Right answers and examples, by split."""
    scores: dict[str, float] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    weights_sha256: str = ""
    command: str = ""
    versions: dict[str, str] = field(default_factory=library_versions)
    finished: str = field(default_factory=lambda: datetime.now(UTC).isoformat())

    def write(self, folder: Path) -> None:
        task = {"name": self.task.name} | self.task.to_data()
        data = {"format_version": FORMAT_VERSION} | asdict(self) | {"task": task}
        write_whole(folder / MANIFEST, json.dumps(data, indent=1, ensure_ascii=False) + "\n")

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        try:
            data = json.loads(path.read_text(encoding="utf-8-sig"))
            check_version(data["format_version"], FORMAT_VERSION, path)
            if (name := data["task"].pop("name")) not in TASKS:
                raise unknown("task", name, TASKS, f" in {path}")
            data["task"] = TASKS[name].from_data(data["task"])
            data["model"] = Architecture(**data["model"])
            data["vocabulary"] = Vocabulary(**data["vocabulary"])
            return cls(**{each.name: data[each.name] for each in fields(cls)})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ProbeError(
                f"{path} is damaged ({cause}). Restore it from a copy, or train the run again."
            ) from error

    @property
    def condition(self) -> dict[str, Any]:
        """Every setting but the seed. Runs that share these form a group."""
        recipe = {name: value for name, value in self.recipe.items() if name != "name"}
        task = {"task": self.task.name} | self.task.identity()
        return task | self.model.settings() | {"recipe": self.recipe["name"]} | recipe
