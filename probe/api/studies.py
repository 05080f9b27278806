"""Running a study."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from probe.analysis.driver.calls import shown, shown_call
from probe.api.arguments import folder_or_none
from probe.errors import ProbeError
from probe.files import StrPath
from probe.settings import Option

if TYPE_CHECKING:
    from probe.sweeps.result import SweepResult
    from probe.sweeps.selections import Selection


def sweep(
    study: StrPath | Mapping[str, Any],
    *,
    jobs: int = 1,
    seeds: int | None = None,
    tables: str | Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    device: str | None = None,
    scheduler: str | None = None,
    out: StrPath | None = None,
    report_only: bool = False,
) -> SweepResult:
    """Run a study, going on from where it was stopped, and write its CSVs and report.

    The result has the report's findings, tables and figures, and as DataFrames `results`, with a
    row for each run, and `curves`, with a row for each epoch.

    Args:
        study: A built-in study's name, a TOML file, or a dict with the same keys. A dict may hold
            your own tasks, cells, families and analyses themselves.
        jobs: Runs at a time, with one thread each.
        seeds: How many seeds, if not the study's number.
        tables: Run only these tables.
        where: Run only these values of settings, as in `{"cell": ["gru", "srn"]}`.
        device: Train on cpu, cuda or cuda:N, if not the study's choice.
        scheduler: The address of a Dask cluster to run on.
        out: The folder, if not `reports/STUDY`.
        report_only: Train nothing, and make the report from the CSVs.
    """
    from probe.sweeps.result import SweepResult
    from probe.sweeps.study_file import read_study, study_of
    from probe.sweeps.whole import Sweep

    if not isinstance(study, str | os.PathLike | Mapping):
        raise ProbeError(f"A study is a name, a file or a dict, not {study!r:.60}.")
    for name, count in {"jobs": jobs, "seeds": 1 if seeds is None else seeds}.items():
        Option("", minimum=1, name=name, kind=int, default=1).checked(count)
    chosen = [tables] if isinstance(tables, str | int) else tables
    read = (study_of(study) if isinstance(study, Mapping) else read_study(study)).on(device)
    plans = read.plans(seeds, list(map(str, chosen)), _filters(where))
    whole = Sweep(read, plans, folder_or_none(out))
    whole.check(report_only)
    if not report_only:
        whole.run(jobs, scheduler)

    def call(**chosen: Any) -> str:
        everywhere = {"device": device, "out": out and os.fspath(out)}
        return shown_call("sweep", [shown(study)], chosen | everywhere)

    def script(selections: Sequence[Selection]) -> list[str]:
        calls = (call(tables=s.table, where=s.where or None, seeds=s.seeds) for s in selections)
        return ["import probe", *calls]

    document, _ = whole.report(call(seeds=seeds, tables=tables or None, where=where), script)
    return SweepResult(document, whole.ledger, {plan.key for plan in whole.plans})


def _filters(where: Mapping[str, Any] | None) -> list[str]:
    """As `--where` has them."""
    if not isinstance(where, Mapping | None):
        raise ProbeError(f'`where=` is a dict, such as {{"cell": "gru"}}, and not {where!r:.60}.')
    listed = {
        k: v if isinstance(v, list | tuple | range) else [v] for k, v in (where or {}).items()
    }
    return [f"{name}={','.join(map(str, values))}" for name, values in listed.items()]
