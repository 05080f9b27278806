"""A study from start to finish: where it goes, its runs, and its report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from probe.errors import ProbeError
from probe.files import REPORTS, slug
from probe.results.document import Document
from probe.runs.find import SWEEPS
from probe.sweeps.ledger import Ledger
from probe.sweeps.selections import Script
from probe.sweeps.study import Study
from probe.sweeps.sweep import Tally, sweep
from probe.training.plan import Plan


@dataclass(frozen=True)
class Sweep:
    study: Study
    plans: Sequence[Plan]
    """Those of its runs that are asked for."""
    out: Path | None

    @property
    def folder(self) -> Path:
        return self.out or REPORTS / slug(self.study.name)

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.folder)

    def check(self, report_only: bool) -> None:
        """Before any work."""
        from probe.reporting.save import check_report_folder

        if report_only and not self.ledger.results.exists():
            raise ProbeError(
                f"There is no {self.ledger.results} to make a report from. Run the study first."
            )
        tables = (f"table-{table.name}" for table in self.study.tables)
        check_report_folder(self.folder, ["runs", *tables])

    def run(
        self,
        jobs: int,
        scheduler: str | None,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> Tally:
        runs = self.out / "runs" if self.out else SWEEPS / slug(self.study.name)
        return sweep(self.plans, self.study.analyses, self.folder, runs, jobs, scheduler, progress)

    def report(self, command: str, script: Script) -> tuple[Document, Path]:
        """Made from the CSVs, and saved beside them."""
        from probe.reporting.save import save_document
        from probe.sweeps.report import study_document

        document = study_document(self.study, self.ledger, command, script)
        return document, save_document(document, self.folder)["report"]
