"""Putting questions to runs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from probe.analysis.driver import DETAILED_RUNS, Epoch
from probe.api.arguments import Runs, check_details, listed_runs, opened_runs
from probe.errors import ProbeError
from probe.formats.sheet import Source
from probe.formats.table import Columns
from probe.help import Sections, lists_options
from probe.runs.find import find_recording
from probe.settings import options_of

if TYPE_CHECKING:
    import pandas as pd

    from probe.analysis.driver.inquiry import Inquiry
    from probe.analysis.tools.base import Analysis
    from probe.reporting.result import Result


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
    details: int = DETAILED_RUNS,
    **options: Any,
) -> Result:
    """Put one analysis to some runs. `options` are the flags of `probe analyze NAME`.

    `name` may also be your own `probe.Analysis`, or name it as `FILE.py:NAME`. In place of runs,
    `diagnostic` and `geometry` take the path of a file that `probe.record` wrote.
    `epoch="all"` gives the measures as curves over the epochs that `record_every` kept.
    """
    from probe.analysis.driver.inquiry import Inquiry
    from probe.analysis.tools.naming import load_analysis

    analysis = load_analysis(name)
    inquiry = Inquiry(analysis, name, options, every_epoch=epoch == "all", details=details)
    return _answered(inquiry, runs, epoch)


def report(
    runs: Runs = (),
    *,
    compare: str | None = None,
    epoch: Epoch = None,
    details: int = DETAILED_RUNS,
) -> Result:
    """Put every analysis that applies to some runs, and compare conditions by a setting."""
    from probe.analysis.driver.inquiry import Inquiry

    inquiry = Inquiry(compare=compare, every_epoch=epoch == "all", details=details)
    return _answered(inquiry, runs, epoch)


def _answered(inquiry: Inquiry, runs: Runs, epoch: Epoch) -> Result:
    from probe.analysis.driver.documents import document_on_runs
    from probe.analysis.driver.groups import as_finished
    from probe.analysis.driver.recordings import document_on_recording
    from probe.reporting.result import Result

    check_details(inquiry.details)
    given = listed_runs(runs)
    if epoch == "all":  # each run counts once, whichever of its epochs it was opened at
        whole = {run.path: as_finished(run) for run in opened_runs(given or (), None)}
        return Result(document_on_runs(inquiry, list(whole.values())))
    if isinstance(epoch, str):
        raise ProbeError(f'`epoch` is a number, or "all", not {epoch!r}.')
    if recording := find_recording(given, epoch):
        return Result(document_on_recording(inquiry, recording))
    return Result(document_on_runs(inquiry, opened_runs(given or (), epoch)))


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
        complexities=complexity,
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
