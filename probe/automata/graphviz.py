"""Graphviz writes its complaints straight to the process's standard error. This catches them."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STANDARD_ERROR = 2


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
