"""Load Graphviz, and catch the complaints that it writes straight to standard error."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType

from probe.errors import ProbeError

STANDARD_ERROR = 2


def bindings() -> ModuleType:
    """`pygraphviz`, loaded only when needed: a bare server lacks libraries that it links to."""
    try:
        import pygraphviz
    except ImportError as error:
        raise ProbeError(
            f"Graphviz, which draws and reads machines, cannot be loaded: {error}. On Debian or "
            "Ubuntu, install libglib2.0-0, libxrender1 and libxext6."
        ) from error
    return pygraphviz


@contextmanager
def complaints() -> Iterator[Callable[[], str]]:
    """Yields a function that returns what has been written so far."""
    with tempfile.TemporaryFile() as caught:

        def text() -> str:
            caught.seek(0)
            return caught.read().decode(errors="replace")

        original = os.dup(STANDARD_ERROR)
        os.dup2(caught.fileno(), STANDARD_ERROR)
        try:
            yield text
        finally:
            os.dup2(original, STANDARD_ERROR)
            os.close(original)
