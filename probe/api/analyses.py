"""Putting questions to runs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from probe.api.arguments import Runs, check_details, listed_runs, opened_runs
from probe.api.repeating import shared_epoch, shown_call, shown_runs
from probe.errors import ProbeError
from probe.files import StrPath
from probe.formats.sheet import Source
from probe.formats.table import Columns
from probe.help import Sections, lists_options
from probe.runs.find import find_recording
from probe.runs.run import Run
from probe.settings import options_of
from probe.usercode import Code

if TYPE_CHECKING:
    import pandas as pd

    from probe.analysis.tools.base import Analysis
    from probe.reporting.result import Result

Epoch = int | Literal["all"] | None


def _analysis_options() -> Sections:
    from probe.analysis.tools.naming import known_analyses, load_analysis

    return {
        f"Options of {name}": options_of(load_analysis(name).options) for name in known_analyses()
    }


@lists_options(_analysis_options)
def analyze(
    name: str | Analysis[Any, Any],
    runs: Runs = (),
    *,
    epoch: Epoch = None,
    details: int = 6,
    **options: Any,
) -> Result:
    """Put one analysis to some runs. `options` are the flags of `probe analyze NAME`.

    `name` may also be your own `probe.Analysis`, or name it as `FILE.py:NAME`. In place of runs,
    `diagnostic` and `geometry` take the path of a file that `probe.record` wrote.
    `epoch="all"` gives the measures as curves over the epochs that `record_every` kept.
    """
    from probe.analysis.driver.documents import one_analysis
    from probe.analysis.driver.recordings import analysis_of_recording
    from probe.analysis.tools.naming import load_analysis
    from probe.reporting.result import Result

    check_details(details)
    analysis, given = load_analysis(name), listed_runs(runs)
    named = repr(name) if isinstance(name, str) else Code.defining(name).name
    if epoch == "all":
        whole = _whole_runs(given)
        command = shown_call("analyze", [named, shown_runs(whole)], {"epoch": epoch} | options)
        return Result(one_analysis(analysis, whole, options, details, command, every_epoch=True))
    _check_epoch(epoch)
    if recording := find_recording(given, epoch):
        command = shown_call("analyze", [named, repr(str(recording.path))], options)
        return Result(analysis_of_recording(analysis, recording, options, command))
    opened = opened_runs(given or (), epoch)
    command = shown_call(
        "analyze", [named, shown_runs(opened)], {"epoch": shared_epoch(opened)} | options
    )
    return Result(one_analysis(analysis, opened, options, details, command))


def report(
    runs: Runs = (), *, compare: str | None = None, epoch: Epoch = None, details: int = 6
) -> Result:
    """Put every analysis that applies to some runs, and compare conditions by a setting."""
    from probe.analysis.driver.documents import every_analysis
    from probe.analysis.driver.recordings import report_on_recording
    from probe.reporting.result import Result

    check_details(details)
    given = listed_runs(runs)
    if epoch == "all":
        whole = _whole_runs(given)
        command = shown_call("report", [shown_runs(whole)], {"epoch": epoch})
        return Result(every_analysis(whole, compare, details, command, every_epoch=True))
    _check_epoch(epoch)
    if recording := find_recording(given, epoch):
        command = shown_call("report", [repr(str(recording.path))], {})
        return Result(report_on_recording(recording, compare, command))
    opened = opened_runs(given or (), epoch)
    command = shown_call(
        "report", [shown_runs(opened)], {"compare": compare, "epoch": shared_epoch(opened)}
    )
    return Result(every_analysis(opened, compare, details, command))


def _whole_runs(given: list[Run | StrPath]) -> list[Run]:
    """Each once, whichever of its epochs it was opened at."""
    from probe.analysis.driver.over_training.curves import as_finished

    distinct = {run.path: run for run in opened_runs(given or (), None)}
    return [as_finished(run) for run in distinct.values()]


def _check_epoch(epoch: object) -> None:
    if isinstance(epoch, str):
        raise ProbeError(f'`epoch` is a number, or "all", not {epoch!r}.')


def evaluate(
    runs: Runs = (),
    inputs: Source | None = None,
    *,
    complexity: int | range | None = None,
    count: int = 200,
    seed: int = 0,
    pairs: Source | None = None,
    by_token: bool = False,
    input_column: str | None = None,
    target_column: str | None = None,
    targets: Source | None = None,
    tokens: str | None = None,
    epoch: int | None = None,
) -> pd.DataFrame:
    """Score runs, with a row for each item; by default, on their own held-out sets.

    Args:
        inputs: A file, phrases, lists of tokens, (input, target) pairs or a DataFrame.
        complexity: Score up to `count` fresh inputs of each of these complexities, from `seed`.
        pairs: Minimal pairs for a language model: a file, (good, bad) pairs or a DataFrame.
        by_token: Give a row for each token, with its surprisal in bits. For taggers and language
            models.
        input_column, target_column, targets, tokens: As in `probe.Data`.
    """
    from probe.analysis.evaluation import items

    stimuli = items.Stimuli(
        inputs=inputs,
        complexities=range(complexity, complexity + 1)
        if isinstance(complexity, int)
        else complexity,
        pairs=pairs,
        count=count,
        seed=seed,
        columns=Columns(input_column, target_column),
        targets=targets,
        tokens=tokens,
    )
    found = items.evaluate(opened_runs(runs, epoch), stimuli)
    if by_token and found.tokens.empty:
        raise ProbeError("Only taggers and language models have a row for each token.")
    return found.tokens if by_token else found.items
