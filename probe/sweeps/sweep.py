"""Do the runs of a study that its CSVs do not have yet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from probe.errors import log
from probe.sweeps.ledger import Ledger
from probe.sweeps.own import StudyAnalysis
from probe.sweeps.schedulers import in_threads, locally, on_cluster
from probe.training.plan import Plan
from probe.writing import locked


@dataclass
class Tally:
    ran: int = 0
    skipped: int = 0
    failed: int = 0


def sweep(
    plans: Sequence[Plan],
    analyses: Sequence[StudyAnalysis],
    out: Path,
    runs: Path,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Tally:
    """The CSVs go to `out`, and the run folders to `runs`."""
    ledger, runs = Ledger(out), runs.absolute()
    ledger.check()
    busy = f"Another sweep is writing to {out}. Wait, or choose another --out."
    with locked(ledger.results, busy):
        finished, trained = ledger.finished(analyses), ledger.finished(())
        waiting = [plan for plan in plans if plan.key not in finished]
        tally = Tally(skipped=len(plans) - len(waiting))
        if not waiting:
            return tally
        progress(0, len(waiting))
        if scheduler:
            finishing = on_cluster(waiting, analyses, runs, scheduler)
        elif all(plan.procedure.device.startswith("cuda") for plan in waiting):
            finishing = in_threads(waiting, analyses, runs, jobs)
        else:
            finishing = locally(waiting, analyses, runs, jobs)
        for rows in finishing:
            # An analysis that is added later, and fails, must not cost a run the row that it has.
            if rows.result["status"] == "ok" or rows.result["key"] not in trained:
                ledger.add(rows.result, rows.curve)
            if rows.result["status"] == "ok":
                tally.ran += 1
            else:
                tally.failed += 1
                log.warning(f"Run {rows.result['key']} failed: {rows.result['error']}")
            progress(tally.ran + tally.failed, len(waiting))
    return tally
