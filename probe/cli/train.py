"""`probe train`, with a subcommand for each task."""

from pathlib import Path
from typing import Any

import click

from probe.cli import common
from probe.errors import log
from probe.models.architecture import Architecture
from probe.results.rounding import decimal
from probe.results.statistics import words
from probe.results.wording import counted
from probe.runs.run import Run
from probe.settings import refuse_taken_names
from probe.tasks import TASKS, Language
from probe.tasks.formal.catalogue import CATALOGUE
from probe.tasks.naming import known_tasks, task_named
from probe.training.plan import TAKEN_NAMES, Plan
from probe.training.recipes import Procedure, Recipe


def _list_languages(context: click.Context, parameter: click.Parameter, wanted: bool) -> None:
    if not wanted:
        return
    if "--json" in context.find_root().obj:
        rows = {name: {"class": e.level, "summary": e.summary} for name, e in CATALOGUE.items()}
        common.emit({"languages": rows})
    else:
        for name, entry in CATALOGUE.items():
            print(f"{name:20}{entry.level:19}{entry.summary}")
    context.exit()


LIST_LANGUAGES = click.Option(
    ["--list"],
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_languages,
    help="Name each built-in language, with its class.",
)


def _task_command(name: str) -> click.Command:
    task = task_named(name)
    refuse_taken_names(type(task), TAKEN_NAMES)
    by_recipe = dict.fromkeys(Recipe().settings(), "from the recipe")
    flags = [
        *common.flags_of(type(task), task.settings()),
        *common.flags_of(Architecture, task.defaults),
        *common.flags_of(Procedure, task.defaults),
        *common.flags_of(Recipe, by_recipe),
    ]
    if name == Language.name:
        flags[0] = click.Argument(["source"], required=False)  # --regex can stand for it
        flags.append(LIST_LANGUAGES)
    others = ", ".join(other for other in [*TASKS, "FILE.py:NAME"] if other != name)

    @click.command(name, params=flags, help=task.__doc__, epilog=f"Other tasks: {others}.")
    @click.option(
        "--out", type=common.FOLDER, help="The run's folder.  [a new one in checkpoints/]"
    )
    @click.option("--resume", is_flag=True, help="Go on from where the same command was stopped.")
    @common.force_option
    @common.json_option
    def command(
        out: Path | None, resume: bool, force: bool, as_json: bool, **settings: Any
    ) -> None:
        plan = Plan.of(task, common.given(settings))
        from probe.training.loop import Trainer
        from probe.training.train import train

        with common.progress(time_left=False) as show:

            def show_epoch(trainer: Trainer) -> None:
                row = trainer.history[-1]
                text = f"epochs, loss {row['loss']:.3f}"
                if "dev_accuracy" in row:
                    text += f", dev accuracy {row['dev_accuracy']:.2f}"
                show(text, len(trainer.history), plan.recipe.epochs)

            run = train(plan, out, force=force, resume=resume, hooks=[show_epoch])
        for warning in run.manifest.warnings:
            log.warning(warning)
        print_run(run, as_json)

    return command


def print_run(run: Run, as_json: bool) -> None:
    manifest, training = run.manifest, run.manifest.training
    effort = {key: training[key] for key in ("epochs", "steps", "seconds") if training}
    if as_json:
        details = {
            "counts": manifest.counts,
            "scores": manifest.scores,
            "warnings": manifest.warnings,
        }
        common.emit(
            {"run": run.path, "model": manifest.kind, "accuracy": run.accuracy} | effort | details
        )
        return
    took = f", {counted(effort['epochs'], 'epoch')} in {effort['seconds']:.1f} s" if effort else ""
    print(f"{run.label}, seed {run.seed}{took}")
    width = max(map(len, [*manifest.counts, *manifest.scores]))
    for split, (right, size) in manifest.counts.items():
        print(f"  {split:{width}}  {decimal(right / size)}  ({right:,} of {size:,})")
    for name, score in manifest.scores.items():
        print(f"  {name:{width}}  {words(score)}")
    print(f"Saved in {run.path}")


train_command = common.LazyGroup(
    "train",
    {name: task.__doc__ or "" for name, task in TASKS.items()},
    _task_command,
    default="possessive",
    plugins=lambda: {name: task.__doc__ or "" for name, task in known_tasks().items()},
)
