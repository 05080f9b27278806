"""An environment made of the lower bounds in `pyproject.toml`, to show that they are right."""

import re
import tomllib

from installer.environment import PROJECT, PYPROJECT, Environment


def oldest_environment() -> Environment:
    environment = Environment(PROJECT / ".venv-oldest")
    environment.install(with_tools=True, pins=lower_bounds(PYPROJECT.read_text(encoding="utf-8")))
    return environment


def lower_bounds(pyproject: str) -> list[str]:
    """Each `name>=version` as `name==version`. Torch stays at the release that is pinned."""
    project = tomllib.loads(pyproject)["project"]
    extras = [each for extra in project["optional-dependencies"].values() for each in extra]
    pins = {}
    for requirement in [*project["dependencies"], *extras]:
        if bound := re.match(r"([\w.-]+)[^;]*>=\s*([\w.]+)", requirement):
            pins[bound[1]] = bound[2]
        elif requirement in project["dependencies"]:
            raise SystemExit(f"In pyproject.toml, {requirement} needs a lower bound.")
    return [f"{name}=={version}" for name, version in pins.items() if name != "torch"]
