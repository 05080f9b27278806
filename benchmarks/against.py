"""This checkout's speed beside another's: python benchmarks/against.py OTHER

Each command is a process of its own, timed from start to exit, and the two checkouts take turns.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parents[1]
COMMANDS = [
    "train --out run --force",
    "train reflexive --cell gru --epochs 2 --out decoder --force",
    *(
        f"analyze {name} run"
        for name in ("fsa", "failure", "diagnostic", "geometry", "intervention", "attribution")
    ),
    "analyze attention decoder",
    "analyze attribution decoder",
]


def seconds(checkout: Path, folder: str, command: str) -> float:
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "probe", *command.split()],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(checkout)},
        check=True,
        capture_output=True,
    )
    return time.perf_counter() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Command | Other (s) | This (s) | Ratio (range) |\n" + "| --- " * 4 + "|")
    with tempfile.TemporaryDirectory() as theirs, tempfile.TemporaryDirectory() as ours:
        sides = [(arguments.other.resolve(), theirs), (HERE, ours)]
        for side in sides:  # so that each has its compiled code
            seconds(*side, "train --epochs 1")
        for command in COMMANDS:
            turns = [[seconds(*side, command) for side in sides] for _ in range(arguments.rounds)]
            before, now = map(median, zip(*turns, strict=True))
            ratios = [this / other for other, this in turns]
            ratio = f"{median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f})"
            print(f"| `{command}` | {before:.1f} | {now:.1f} | {ratio} |", flush=True)
