"""`run.json`: everything about a run but its weights, data and states."""

import json
import platform
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic_core import from_json

from probe.errors import ProbeError, unknown
from probe.files import too_new
from probe.models.adapter.wrapping import Wrapping
from probe.models.architecture import BUILT_IN_CELLS, Architecture, Output, Vocabulary, output_of
from probe.runs.fingerprint import Fingerprint
from probe.runs.format_1 import in_oldest_format
from probe.runs.recipe import Recipe
from probe.schema import Misfit, read_by, structured
from probe.tasks import TASKS
from probe.tasks.base import Task
from probe.tasks.own import StoredTask
from probe.usercode import Code, code_versions
from probe.version import __version__
from probe.writing import write_whole

FORMAT_VERSION = 2
MANIFEST = "run.json"
IMPORTED = "imported"
KINDS = {
    "label": "classifier",
    "tags": "tagger",
    "next-token": "language model",
    "sequence": "encoder-decoder",
}


def library_versions(*libraries: str) -> dict[str, str]:
    own = {"probe": __version__, "python": platform.python_version()}
    return own | {name: _installed(name) for name in ("torch", "numpy", *libraries)}


@cache
def _installed(library: str) -> str:
    """Each look-up parses the package's whole description."""
    return version(library)


@dataclass(frozen=True)
class _Versioned:
    format_version: int


@dataclass(frozen=True)
class _Named:
    name: str


@dataclass(frozen=True)
class _Training:
    key: str
    epochs: int
    kept_epoch: int
    complexity_seen: int
    steps: int
    seconds: float
    device: str
    threads: int
    record_every: int | None


def _task(data: Any) -> Task | StoredTask:
    name = structured(_Named, data, "ignore").name
    if "fields" in data:
        return structured(StoredTask, data)
    if name not in TASKS:
        raise unknown("task", name, TASKS)
    return TASKS[name].from_data({key: value for key, value in data.items() if key != "name"})


def _model(data: Any) -> Architecture | Wrapping:
    if isinstance(data, dict) and "module" in data:
        return structured(Wrapping, data)
    return structured(Architecture, data)


def _recipe(data: Any) -> dict[str, Any]:
    """A setting that is newer than the run takes its default."""
    name = structured(_Named, data, "ignore").name
    if name == IMPORTED:
        return {"name": name}
    return data | structured(Recipe, data, "ignore").settings()


def _overrides(data: Any) -> dict[str, Any]:
    structured(Recipe, data, "ignore")
    return data


def _training(data: Any) -> dict[str, Any]:
    if data != {}:  # an imported run has none
        structured(_Training, data, "ignore")
    return data


def _time(data: Any) -> str:
    datetime.fromisoformat(structured(str, data))
    return data


@dataclass(frozen=True)
class Manifest:
    """To store more, add a field with a default, here or in a dataclass below this one."""

    task: Annotated[Task | StoredTask, read_by(_task)]
    model: Annotated[Architecture | Wrapping, read_by(_model)]
    vocabulary: Vocabulary
    seed: int
    splits: list[str]
    recipe: Annotated[dict[str, Any], read_by(_recipe)] = field(
        default_factory=lambda: {"name": IMPORTED}
    )
    overrides: Annotated[dict[str, Any], read_by(_overrides)] = field(default_factory=dict)
    """The recipe's settings that were changed."""
    accuracy: dict[str, float] = field(default_factory=dict)
    counts: dict[str, list[int]] = field(default_factory=dict)
    """Right answers and examples, by split."""
    scores: dict[str, int | float] = field(default_factory=dict)
    training: Annotated[dict[str, Any], read_by(_training)] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    weights_sha256: str = ""
    history_sha256: str = ""
    command: str = ""
    versions: dict[str, str] = field(default_factory=library_versions)
    finished: Annotated[str, read_by(_time)] = field(
        default_factory=lambda: datetime.now(UTC).isoformat()
    )
    code: dict[str, Code] = field(default_factory=dict)
    """What the run needs of the user's, by role, such as `task`, `cell`, `model` or `forward`."""
    fingerprint: Fingerprint = field(default_factory=Fingerprint)

    def __post_init__(self) -> None:
        if isinstance(self.task, StoredTask) != ("task" in self.code):
            raise Misfit(["code", "task"], "should be given for a user's own task, and no other")
        is_built_in = isinstance(self.model, Architecture) and "cell" not in self.code
        if is_built_in and self.model.label not in BUILT_IN_CELLS:
            raise unknown("cell", self.model.label, BUILT_IN_CELLS)
        for split, count in self.counts.items():
            is_count = len(count) == 2 and 0 <= count[0] <= count[1] and count[1] > 0
            if not is_count or split not in self.splits:
                raise Misfit(["counts", split], "should be the right answers and size of a split")
        if isinstance(self.model, Wrapping):
            if not self.model.fits(self.vocabulary):
                raise Misfit(["model"], "should have an id for each word of the vocabulary")
            if "model" not in self.code:
                raise Misfit(["code", "model"], "is missing")

    def write(self, folder: Path) -> None:
        task = {"name": self.task.name} | self.task.to_data()
        data = in_oldest_format(self, asdict(self) | {"task": task})
        write_whole(folder / MANIFEST, json.dumps(data, indent=1, ensure_ascii=False) + "\n")

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        try:
            data = from_json(path.read_text(encoding="utf-8-sig"))
            version = structured(_Versioned, data, "ignore").format_version
            if version <= FORMAT_VERSION:
                known = {each.name for each in fields(cls)}
                return structured(cls, {key: data[key] for key in data if key in known})
        except OSError as error:
            raise ProbeError(f"Could not read {path}: {error.strerror}.") from error
        except (ValueError, ProbeError) as error:
            raise ProbeError(
                f"{path} is damaged ({str(error).rstrip('.')}). Restore it from a copy, or train "
                "the run again."
            ) from error
        raise too_new(path, version, FORMAT_VERSION)

    @property
    def output(self) -> Output:
        if isinstance(self.model, Wrapping):
            return self.model.output
        return output_of(self.model, self.vocabulary)

    @property
    def kind(self) -> str:
        return KINDS[self.output]

    @property
    def condition(self) -> dict[str, Any]:
        """Every setting but the seed. Runs that share these form a group."""
        recipe = {name: value for name, value in self.recipe.items() if name != "name"}
        task = {"task": self.task.name} | self.task.identity()
        model = self.model.settings()
        return task | model | {"recipe": self.recipe["name"]} | recipe | code_versions(self.code)
