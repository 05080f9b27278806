"""The functions that `probe` exports."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from probe.errors import ProbeError
from probe.files import StrPath, user_path
from probe.formats.sheet import Source
from probe.formats.table import Columns
from probe.help import Sections, lists_options
from probe.models.adapter.wrapping import Functions
from probe.models.architecture import Architecture, Output
from probe.models.designs import is_built_in
from probe.models.sites import Role, with_roles
from probe.plugins import registered
from probe.runs.find import find_recording, find_run, find_runs
from probe.runs.in_memory import MemoryRun
from probe.runs.run import Run
from probe.settings import Option, options_of
from probe.tasks import TASKS, Possessive, Task
from probe.tasks.naming import as_task, as_tried_task
from probe.training.plan import Plan
from probe.training.recipes import Procedure, Recipe
from probe.usercode import Code, Supplied, arguments_for, names_code

if TYPE_CHECKING:
    import pandas as pd
    from torch import nn

    from probe.analysis.tools.base import Analysis
    from probe.recording.live.recorder import Recorder
    from probe.reporting.result import Result
    from probe.sweeps.result import SweepResult

Runs = Run | StrPath | Iterable[Run | StrPath]


def _training_options() -> Sections:
    tasks = {f"Settings of the task {name}": options_of(task) for name, task in TASKS.items()}
    return tasks | {
        "Settings of the network, for which a task may have other defaults": options_of(
            Architecture
        ),
        "Settings of the run": options_of(Procedure),
        "Settings of the recipe, with Paperno's as defaults; each recipe has its own": options_of(
            Recipe
        ),
    }


def _analysis_options() -> Sections:
    from probe.analysis.tools.naming import known_analyses, load_analysis

    return {
        f"Options of {name}": options_of(load_analysis(name).options) for name in known_analyses()
    }


@lists_options(_training_options)
def train(
    task: Task | type[Task] | Source | None = None,
    *,
    save: bool = True,
    out: StrPath | None = None,
    force: bool = False,
    resume: bool = False,
    **settings: Any,
) -> Run:
    """Train a network, by default on `Possessive()`, and save it as a run.

    Args:
        task: A task or its class, a built-in language's name, a machine's file, or examples as
            for `probe.Data`.
        save: False keeps the run in memory.
        settings: The flags of `probe train`, with underscores: `cell="gru"`, `weight_decay=0`.
            `cell` may also be a `probe.Cell`, a `probe.Family`, or a module's class.
    """
    from probe.training.train import train, train_in_memory

    if not save and (out or resume):
        raise ProbeError("`out=` and `resume=` need a folder, and `save=False` makes none.")
    plan = Plan.of(as_task(Possessive() if task is None else task), settings)
    return train(plan, _folder(out), force=force, resume=resume) if save else train_in_memory(plan)


def load(
    run: StrPath | None = None,
    *,
    epoch: int | None = None,
    device: str = "cpu",
    code: Any = None,
    model: nn.Module | Callable[[], nn.Module] | None = None,
    forward: Callable[..., Any] | None = None,
    step: Callable[..., Any] | None = None,
    generate: Callable[..., Any] | None = None,
) -> Run:
    """Open a run by its folder or its name under `checkpoints/`; by default, the latest.

    Opening a run never runs code. One that needs yours is given it here: `code` is a file, a
    class or a function, or a list of them. `model` is a module of the same shape as the one that
    was wrapped, into a copy of which the run's weights go; `forward`, `step` and `generate` are
    those that `wrap` was given.
    """
    supplied = Supplied.of(code, model=model, forward=forward, step=step, generate=generate)
    return find_run(run, epoch, device, supplied)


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
    found = items.evaluate(_opened(runs, epoch), stimuli)
    if by_token and found.tokens.empty:
        raise ProbeError("Only taggers and language models have a row for each token.")
    return found.tokens if by_token else found.items


@lists_options(_analysis_options)
def analyze(
    name: str | Analysis[Any, Any],
    runs: Runs = (),
    *,
    epoch: int | None = None,
    details: int = 6,
    **options: Any,
) -> Result:
    """Put one analysis to some runs. `options` are the flags of `probe analyze NAME`.

    `name` may also be your own `probe.Analysis`, or name it as `FILE.py:NAME`. In place of runs,
    `diagnostic` and `geometry` take the path of a file that `probe.record` wrote.
    """
    from probe.analysis.driver.documents import one_analysis
    from probe.analysis.driver.recordings import analysis_of_recording
    from probe.analysis.tools.naming import load_analysis
    from probe.reporting.result import Result

    analysis, given = load_analysis(name), _listed(runs)
    named = repr(name) if isinstance(name, str) else Code.defining(name).name
    if recording := find_recording(given, epoch):
        command = _call("analyze", [named, repr(str(recording.path))], options)
        return Result(analysis_of_recording(analysis, recording, options, command))
    opened = _opened(given or (), epoch)
    command = _call("analyze", [named, _paths(opened)], {"epoch": opened[0].epoch} | options)
    return Result(one_analysis(analysis, opened, options, details, command))


def report(
    runs: Runs = (), *, compare: str | None = None, epoch: int | None = None, details: int = 6
) -> Result:
    """Put every analysis that applies to some runs, and compare conditions by a setting."""
    from probe.analysis.driver.documents import every_analysis
    from probe.analysis.driver.recordings import report_on_recording
    from probe.reporting.result import Result

    if recording := find_recording(given := _listed(runs), epoch):
        command = _call("report", [repr(str(recording.path))], {})
        return Result(report_on_recording(recording, compare, command))
    opened = _opened(given or (), epoch)
    command = _call("report", [_paths(opened)], {"compare": compare, "epoch": opened[0].epoch})
    return Result(every_analysis(opened, compare, details, command))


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
    whole = Sweep(read, read.plans(seeds, list(map(str, chosen)), _filters(where)), _folder(out))
    whole.check(report_only)
    if not report_only:
        whole.run(jobs, scheduler)
    keywords = {"seeds": seeds, "tables": tables or None, "where": where, "out": out}
    document, _ = whole.report(_call("sweep", [_shown(study)], keywords))
    return SweepResult(document, whole.ledger, {plan.key for plan in whole.plans})


def wrap(
    model: nn.Module,
    task: Task | type[Task] | Source,
    *,
    inputs: Sequence[str] | Mapping[str, int] | None = None,
    classes: Sequence[str] | Mapping[str, int] | None = None,
    forward: Callable[..., Any] | None = None,
    bos: str | int | None = None,
    eos: str | int | None = None,
    output: Output = "label",
    context: int | None = None,
    sites: Sequence[str] | Mapping[str, Role] = (),
    step: Callable[..., Any] | None = None,
    generate: Callable[..., Any] | None = None,
    save: bool = True,
    out: StrPath | None = None,
    force: bool = False,
    **task_settings: Any,
) -> Run:
    """Make a run of any PyTorch module, which is called by its own `forward`.

    probe works on a copy in eval mode. A stock RNN is rebuilt from its weights if that gives the
    same logits, and its run then needs no code.

    Args:
        task: A task, a built-in language's name, a machine's file, or examples as for `probe.Data`.
        inputs: Its words in the order of their ids, or a dict from words to ids.
        classes: The same for its logits. A language model's are by default its inputs.
        forward: `forward(model, ids)`, by default `model(ids)`. `ids` is [batch, steps], and never
            padded. It returns [batch, classes] or [batch, steps, classes]: alone, first in a
            tuple, or as `.logits`. For a sequence it is `forward(model, ids, written)`.
        bos, eos: Tokens to put before and after every input. A language model only predicts
            `eos`. For a sequence, they are the classes with which the decoder starts and ends.
        output: `label`, `tags`, `next-token` or `sequence`.
        context: The most ids that it can take, with `bos` and `eos`. No search goes past it.
        sites: Submodules to take beside those that are found, by name, each with its role:
            `hidden` (the default), `embedding`, `attention`, `memory`, `gate` or `activation`.
        step: `step(model, state, ids) -> (logits, state)` for one token, from a state of None.
            It makes searches faster.
        generate: `generate(model, ids) -> ids`, if a sequence is not to be decoded greedily.
        save: False keeps the run in memory.
        task_settings: Such as `max_length`, the longest input that it trained on, or `test`.
    """
    from probe.importing.describing import Description
    from probe.importing.modules import import_module
    from probe.runs.destination import Destination

    functions = Functions(forward, step, generate)
    description = Description(
        inputs=inputs,
        classes=classes,
        output=output,
        bos=bos,
        eos=eos,
        context=context,
        sites=with_roles(sites),
        functions=functions,
    )
    code = {role: Code.of(f) for role, f in {"model": type(model), **functions.given()}.items()}
    destination = Destination(type(model).__name__, _folder(out), force, save)
    return import_module(
        model, as_tried_task(task, **task_settings), description, destination, code
    )


def record(
    model: nn.Module,
    path: StrPath,
    *,
    inputs: Sequence[str] | Mapping[str, int] | None = None,
    outputs: Sequence[str] | Mapping[str, int] | None = None,
    padding: str | int | None = None,
    embedding: str | Sequence[str] | None = None,
    batch_first: bool | None = None,
    sites: Sequence[str] | Mapping[str, Role] = (),
) -> AbstractContextManager[Recorder]:
    """Within `with`, record any module's states, each with the token that it really read.

    The file appears when the block ends without an error. `probe.analyze` takes its path, for
    `diagnostic` and `geometry`.

    Args:
        inputs: Its words in the order of their ids, or a dict from words to ids.
        outputs: The same for a decoder, if its words are others.
        padding: The word or id to cut from the end of each input, besides any `padding_idx`.
        embedding: The submodule, or submodules, that hold tokens and not positions or features.
        batch_first: Whether each row of the ids is an input, or each column. It is needed only
            if probe cannot see the model join them.
        sites: Submodules to take beside those that are found, as in `probe.wrap`.
    """
    from probe.recording.live.recorder import Request, recording

    request = Request(
        inputs=inputs,
        outputs=outputs,
        padding=padding,
        embedding=embedding,
        batch_first=batch_first,
        sites=with_roles(sites),
    )
    return recording(model, user_path(path), request)


def check(
    subject: Any, task: Task | type[Task] | Source | None = None, **settings: Any
) -> list[str]:
    """Test a run, a family or a cell against all that the analyses take for granted.

    One input has one answer; tracing changes no answer; padding and the rest of a batch change
    nothing; stepping equals the forward pass; and an edit to each site has its effect. A
    `ProbeError` names the check that fails.

    Args:
        task, settings: As in `probe.train`, to build a family or a cell. The default task is a
            small one for a classifier.

    Returns:
        The sites that do not reach the answer, at which an edit rightly has no effect.
    """
    from probe.models.checks import check_model, varied, without_effect
    from probe.models.compute import computing
    from probe.training.untrained import untrained

    with computing():
        if _is_run(subject):
            if task is not None or settings:
                raise ProbeError("A run has its task and settings already.")
            run = subject if isinstance(subject, Run) else find_run(subject)
            # In a trained network, saturated units can hide a fault.
            models, examples = [run.network, run.twin], varied(run.splits["train"])
        else:
            described = as_task("tomita-4", examples=200) if task is None else as_task(task)
            plan = Plan.of(described, settings | {"cell": subject})
            models, examples = [untrained(plan)], varied(plan.splits["train"])
        for model in models:
            check_model(model, examples)
        return without_effect(models[0], examples)


def _filters(where: Mapping[str, Any] | None) -> list[str]:
    """As `--where` has them."""
    if not isinstance(where, Mapping | None):
        raise ProbeError(f'`where=` is a dict, such as {{"cell": "gru"}}, and not {where!r:.60}.')
    listed = {
        k: v if isinstance(v, list | tuple | range) else [v] for k, v in (where or {}).items()
    }
    return [f"{name}={','.join(map(str, values))}" for name, values in listed.items()]


def _is_run(subject: object) -> bool:
    if isinstance(subject, str):
        return not (is_built_in(subject) or names_code(subject) or subject in registered())
    return isinstance(subject, Run | os.PathLike)


def _folder(out: StrPath | None) -> Path | None:
    return user_path(out) if out else None


def _listed(runs: Runs) -> list[Run | StrPath]:
    given = [runs] if isinstance(runs, Run | str | os.PathLike) else list(runs)
    if not given and runs != ():
        raise ProbeError("The list of runs is empty.")
    return given


def _opened(runs: Runs, epoch: int | None) -> list[Run]:
    given = _listed(runs)
    opened = [
        run for each in given for run in ([each] if isinstance(each, Run) else find_runs([each]))
    ]
    return [run if epoch is None else run.at(epoch) for run in opened or find_runs([])]


def _paths(runs: Sequence[Run]) -> str:
    return f"[{', '.join(map(_reopening, runs))}]"


def _reopening(run: Run) -> str:
    if isinstance(run, MemoryRun):
        return f"<{run.name}, which was not saved>"
    path = repr(str(run.path))
    needed = {role: code for role, code in run.manifest.code.items() if not code.plugin}
    return f"probe.load({path}, {arguments_for(needed)})" if needed else path


def _call(function: str, arguments: Sequence[str], keywords: Mapping[str, Any]) -> str:
    named = (f"{key}={_shown(value)}" for key, value in keywords.items() if value is not None)
    return f"probe.{function}({', '.join([*arguments, *named])})"


def _shown(value: Any) -> str:
    """A table that was given from Python is not spelt out."""
    text = repr(value)
    return "..." if "\n" in text or len(text) > 300 else text
