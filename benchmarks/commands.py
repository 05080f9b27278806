"""Time and peak memory of each command, at the usual size and at ten times that.

Each command is a process of its own, timed from start to exit. Peak memory is the largest
resident size of it or of any worker that it waited for.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# What grows, the command with {n} for it, and its usual and tenfold values.
CASES = [
    ("", "--help", None, None),
    ("steps", "train {n}", "--out run", "--out long --curriculum none --epochs 322 --patience 322"),
    ("phrases", "predict run {n}", "Ann " * 10, "Ann " * 100),
    ("inputs", "evaluate run --complexity 8..9 --count {n}", 200, 2000),
    ("inputs", "record run --out new.h5 --input {n}.txt", 2000, 20000),
    ("examples", "import foreign.pt --task {n}.tsv", 2000, 20000),
    ("runs", "runs {n}", "run", "ten"),
    ("runs", "analyze fsa {n}", "run", "ten"),
    ("inputs", "analyze failure run --count {n}", 600, 6000),
    ("", "analyze diagnostic run", None, None),
    ("states", "analyze diagnostic run --input 20000.txt --sample {n}", 8000, 80000),
    ("", "analyze geometry run", None, None),
    ("states", "analyze geometry run --input 20000.txt --sample {n}", 8000, 80000),
    ("", "analyze intervention run", None, None),
    ("states", "analyze intervention run --input 20000.txt --sample {n}", 8000, 80000),
    ("path points", "analyze attribution run --steps {n}", 50, 500),
    ("runs", "analyze attention {n}", "attending/0", "attending"),
    ("runs", "report {n}", "run", "ten"),
    ("runs", "sweep {n}.toml --out sweep{n}", 8, 80),
]


def prepare() -> None:
    import numpy as np
    import torch

    import probe

    task, splits = probe.Possessive(complexity=8).build(0)
    examples = [
        splits["train"][at] for at in np.random.default_rng(0).permutation(len(splits["train"]))
    ]
    for size in (2000, 20000):
        Path(f"{size}.txt").write_text("\n".join(each.text for each in examples[:size]))
        Path(f"{size}.tsv").write_text(
            "\n".join(f"{e.text}\t{e.target[0]}" for e in examples[:size])
        )
    for seeds in (8, 80):
        Path(f"{seeds}.toml").write_text(f"seeds = {seeds}")
    layers = {"rnn": torch.nn.LSTM(9, 64), "fc": torch.nn.Linear(64, len(task.universe.names))}
    torch.save(torch.nn.ModuleDict(layers).state_dict(), "foreign.pt")
    probe.train(probe.Reflexive(), cell="srn", epochs=1, out="attending/0")
    copy_ten_times("attending/0", "attending")


def copy_ten_times(run: str, folder: str) -> None:
    for number in range(10):
        if not Path(folder, str(number)).exists():
            shutil.copytree(run, Path(folder, str(number)))


def measured(arguments: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    started = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        command = [sys.executable, "-m", "probe", *arguments.split()]
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        if status:
            raise SystemExit(f"probe {arguments} failed:\n{output.read().decode()}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prepare", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--only", default="", help="only commands that contain this")
    arguments = parser.parse_args()
    if arguments.prepare:
        prepare()
        sys.exit()
    with tempfile.TemporaryDirectory() as scratch:
        script = Path(__file__).resolve()
        os.chdir(scratch)
        # In another process, as a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, script, "--prepare"], check=True, capture_output=True)
        print("| Command | What grows | Usual | Tenfold | Time ratio |\n" + "| --- " * 5 + "|")
        for grows, command, *sizes in CASES:
            if arguments.only not in command:
                continue
            if not command.startswith(("train", "--")) and not Path("run").exists():
                measured("train --out run")
            if "ten" in sizes:
                copy_ten_times("run", "ten")
            costs = [measured(command.format(n=size)) for size in (sizes if grows else [None])]
            cells = [f"{seconds:.1f} s, {megabytes:,.0f} MB" for seconds, megabytes in costs]
            cells += [f"{costs[1][0] / costs[0][0]:.1f}"] if grows else ["", ""]
            print(
                f"| `{command.replace('{n}', 'N')}` | {grows} | {' | '.join(cells)} |", flush=True
            )
