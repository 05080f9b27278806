"""Tell a user's code from libraries, and say where in it an error arose."""

import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from probe.errors import ProbeError

LIBRARIES = Path(__file__).parent, Path(sysconfig.get_path("stdlib"))


@contextmanager
def blamed_on(culprit: str) -> Iterator[None]:
    """Turn an error in a user's code into a message with its last line there."""
    try:
        yield
    except ProbeError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if is_users(Path(frame.filename))]
        line = f" at line {theirs[-1].lineno} of {Path(theirs[-1].filename).name}" if theirs else ""
        raise ProbeError(f"{culprit} failed{line}: {type(error).__name__}: {error}") from error


def file_of_module(name: str) -> Path | None:
    """None if the module is not imported, or has no file, as a notebook has none."""
    path = Path(getattr(sys.modules.get(name), "__file__", None) or "")
    return path if path.is_file() else None


def is_users(file: Path) -> bool:
    """Whether a file is no part of probe, of Python or of an installed package."""
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    is_generated = file.name.startswith("<")
    return not (is_installed or is_generated or any(map(file.is_relative_to, LIBRARIES)))
