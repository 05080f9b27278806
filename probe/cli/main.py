"""The `probe` command: find the subcommand, and turn mistakes into messages."""

import gc
import importlib
import io
import logging
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from probe.cli.common import LazyGroup, emit
from probe.errors import ProbeError, log
from probe.version import __version__

COMMANDS = {
    "train": ("train", "Train a network on a task."),
    "import": ("importing", "Make a run from weights that were trained elsewhere."),
    "predict": ("predict", "Ask a network about some phrases."),
    "evaluate": ("evaluate", "Score runs on new inputs, item by item."),
    "record": ("record", "Write a network's states to HDF5."),
    "analyze": ("analyze", "Put one question to some runs, and write a report."),
    "report": ("analyze", "Put every question that applies, in one report."),
    "verify": ("verify", "Check a proof's certificate against the network's weights."),
    "sweep": ("sweep", "Run a study: a grid of settings and seeds."),
    "runs": ("runs", "List the runs."),
}
MISTAKE, INTERRUPTED = 2, 130
NEW_OBJECTS_PER_COLLECTION = 100_000
"""At Python's 700, the collector goes over and over all that torch and matplotlib import."""


def _command(name: str) -> click.Command:
    return getattr(importlib.import_module(f"probe.cli.{COMMANDS[name][0]}"), f"{name}_command")


cli = click.version_option(__version__, prog_name="probe")(
    LazyGroup(
        "probe",
        {name: summary for name, (_, summary) in COMMANDS.items()},
        _command,
        help="Find out what algorithm a sequence network has learned.",
        epilog="Start with `probe train`, then `probe analyze fsa`.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
)


class _Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() in self._said:  # as when one file is read for each of many runs
            return
        self._said.add(record.getMessage())
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def run(arguments: Sequence[str]) -> int:
    """Do one command, and return its exit status."""
    handler, level = _Messages(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        return cli.main(arguments, "probe", standalone_mode=False, obj=list(arguments)) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        print(error.format_message())
        return 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "probe"
        return _fail(f"{error.format_message()} See `{command} --help`.", arguments, MISTAKE)
    except ProbeError as error:
        return _fail(str(error), arguments, MISTAKE)
    except OSError as error:
        return _fail(
            f"{error.filename or 'A file'}: {error.strerror or error}.", arguments, MISTAKE
        )
    except click.Abort:
        resumable = {"train": " Add --resume to go on.", "sweep": " Repeat the command to go on."}
        return _fail(f"Interrupted.{resumable.get(arguments[0], '')}", arguments, INTERRUPTED)
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(NEW_OBJECTS_PER_COLLECTION)
    status = run(sys.argv[1:])
    gc.freeze()  # or it would go over them again on the way out
    sys.exit(status)


def _fail(message: str, arguments: Sequence[str], status: int) -> int:
    print(f"Error: {message}" if status == MISTAKE else message, file=sys.stderr)
    if "--json" in arguments:
        emit({"error": message})
    return status
