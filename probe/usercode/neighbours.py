"""The files beside a user's, which it may import."""

import ast
from collections.abc import Iterator
from pathlib import Path

from probe.blame import file_of_module, is_users
from probe.errors import ProbeError


def check_neighbours(path: Path) -> None:
    """Python has one module of each name, and would silently give this file another folder's."""
    folder = path.resolve().parent
    waiting, seen = [path], set()
    while waiting:
        for name in _imported_by(waiting.pop()):
            beside = (folder / name / "__init__.py", folder / f"{name}.py")
            neighbour = next(filter(Path.is_file, beside), None)
            if neighbour is None or name in seen:
                continue
            seen.add(name)
            waiting.append(neighbour)
            loaded = file_of_module(name)
            if loaded and is_users(loaded) and not _same_text(loaded, neighbour):
                raise ProbeError(
                    f"{path} imports {name}, but would get {loaded}, which is imported already, "
                    f"and not {neighbour}. Rename one of the two."
                )


def _imported_by(path: Path) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # running it says so
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _same_text(first: Path, second: Path) -> bool:
    """Of two modules, or of every file of two packages."""

    def texts(path: Path) -> list[bytes]:
        files = sorted(path.parent.rglob("*.py")) if path.name == "__init__.py" else [path]
        return [file.read_bytes() for file in files]

    return texts(first) == texts(second)
