"""Where a model that is already trained becomes a run: in a folder, or in memory."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from probe.errors import ProbeError, log
from probe.files import slug
from probe.models.interface import Model
from probe.runs.belongings import run_files
from probe.runs.in_memory import MemoryRun
from probe.runs.run import Run
from probe.runs.save import manifest_of, save_run
from probe.runs.staging import check_destination, clear, reserve, staging
from probe.tasks.base import Splits, Task
from probe.tasks.own import code_of
from probe.usercode import Supplied


@dataclass(frozen=True)
class Destination:
    name: str
    out: Path | None = None
    force: bool = False
    save: bool = True

    def __post_init__(self) -> None:
        if self.out and not self.save:
            raise ProbeError("Give `out=` or `save=False`, not both.")

    def check(self, splits: Splits) -> None:
        """Before any work."""
        if self.out:
            check_destination(self.out.resolve(), self.force, run_files(splits))

    def keep(
        self,
        model: Model,
        task: Task,
        splits: Splits,
        supplied: Supplied | None = None,
        **details: Any,
    ) -> Run:
        """`details` are further fields of the manifest."""
        run: Run
        objects = supplied.objects if supplied else {}
        supplied = Supplied(objects={"task": code_of(task), **objects})
        if self.save:
            folder = self.out.resolve() if self.out else reserve(slug(self.name))
            with staging(folder, self.force, splits) as partial:
                clear(partial)
                save_run(partial, model, task, splits, **details)
            run = Run(folder, device=str(model.device), supplied=supplied)
        else:
            manifest = manifest_of(model, task, splits, **details)
            run = MemoryRun(self.name, manifest, model, splits, supplied=supplied)
        for warning in run.manifest.warnings:
            log.warning(warning)
        return run
