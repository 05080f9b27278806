"""What the commands share: flags made from settings, JSON, and progress."""

import shlex
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from probe.errors import unknown
from probe.formats.columns import Columns
from probe.formats.tokens import TOKENS
from probe.plugins import registered
from probe.settings import flag, options_of
from probe.usercode import Supplied, names_code

SECONDS_BETWEEN_LOG_LINES = 10
COLUMN_HELP = "The file's {} column, by name or by number from 1."
FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
epoch_option = click.option("--epoch", type=int, help="Use the weights kept after this epoch.")
device_option = click.option("--device", default="cpu", help="cpu, cuda or cuda:N.")
code_option = click.option(
    "--code",
    "supplied",
    multiple=True,
    metavar="FILE.py",
    callback=lambda context, parameter, files: Supplied(files),
    help="Run this file, for a run that needs your code. May be repeated.",
)
force_option = click.option("--force", is_flag=True, help="Replace the run in --out.")
runs_argument = click.argument("runs", nargs=-1)


def column_options(command: Any) -> Any:
    options = [
        click.option("--input-column", help=COLUMN_HELP.format("input")),
        click.option("--target-column", help=COLUMN_HELP.format("target")),
        click.option("--targets", help="The file's targets, line for line."),
        click.option(
            "--tokens", type=click.Choice(TOKENS, False), help="What a token is.  [words]"
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def how_to_read(values: Mapping[str, str | None]) -> dict[str, Any]:
    """From the values of the `column_options` to the keywords that readers of stimuli take."""
    columns = Columns(values["input_column"], values["target_column"])
    return {"columns": columns, "targets": values["targets"], "tokens": values["tokens"]}


class LazyGroup(click.Group):
    """Lists its commands without loading them. `default` is taken when none is named.

    A group with `plugins`, which gives their summaries, also takes those and `FILE.py:NAME`.
    """

    def __init__(
        self,
        name: str,
        summaries: Mapping[str, str],
        load: Callable[[str], click.Command],
        default: str | None = None,
        plugins: Callable[[], Mapping[str, str]] | None = None,
        **keywords: Any,
    ) -> None:
        super().__init__(name, **keywords)
        self._summaries, self._load, self._default = summaries, load, default
        self._plugins = plugins

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if self._default and (not args or args[0].startswith("-")):
            args = [self._default, *args]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._listed())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        is_own = self._plugins and (names_code(cmd_name) or cmd_name in registered())
        if cmd_name not in self._summaries and not is_own:
            kind = {"train": "task", "analyze": "analysis"}.get(self.name or "", "command")
            raise unknown(kind, cmd_name, self._listed())
        return self._load(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self._listed().items()))

    def _listed(self) -> dict[str, str]:
        return {**self._summaries, **(self._plugins() if self._plugins and registered() else {})}


def flags_of(cls: type, defaults: Mapping[str, Any] | None = None) -> list[click.Parameter]:
    """A flag for each setting. One that is not given is None, so that its default can vary."""
    parameters: list[click.Parameter] = []
    for name, option in options_of(cls).items():
        if option.positional:
            parameters.append(click.Argument([name]))
            continue
        kind = str if option.kind is object else option.kind
        default = (defaults or {}).get(name, option.default)
        shown = ", ".join(map(str, default)) if option.repeats else default
        parameters.append(
            click.Option(
                [f"{flag(name)}/{flag('no-' + name)}" if option.kind is bool else flag(name)],
                type=click.Choice(list(option.choices), False) if option.choices else kind,
                multiple=option.repeats,
                default=() if option.repeats else None,
                help=option.help + ("" if shown in (None, "") else f"  [{shown}]"),
            )
        )
    return parameters


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None and value != ()}


def command_line(*more: str) -> str:
    """The command as it was typed."""
    typed = click.get_current_context().find_root().obj
    return shlex.join(["probe", *(word for word in typed if word != "--json"), *more])


def emit(data: Mapping[str, Any]) -> None:
    from probe.reporting.exports import as_json

    print(as_json(data))


@contextmanager
def progress(time_left: bool = True) -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal, and now and then a plain line in a log; both on standard error."""
    if not sys.stderr.isatty():
        started = last = time.monotonic()

        def log_line(text: str, done: int, total: int) -> None:
            nonlocal last
            if (now := time.monotonic()) - last < SECONDS_BETWEEN_LOG_LINES:
                return
            if time_left and done:
                left = timedelta(seconds=round((now - started) / done * (total - done)))
                text += f", about {left} left"
            print(f"{done}/{total} {text}", file=sys.stderr)
            last = now

        yield log_line
        return
    from rich import progress as bars
    from rich.console import Console

    clock = bars.TimeRemainingColumn() if time_left else bars.TimeElapsedColumn()
    label = bars.TextColumn("{task.description}", markup=False)
    columns = bars.BarColumn(), bars.MofNCompleteColumn(), clock, label
    console, hour = Console(stderr=True), 3600
    with bars.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, speed_estimate_period=hour
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda text, done, total: bar.update(
            task, description=text, completed=done, total=total
        )
