"""What `memory` says of other people's networks: python benchmarks/memory.py FOLDER

The folder has networks/ and an index.csv. That has either the columns of zoo.py, whose networks
are all finite; or network, grammar (a file in grammars/), inputs, classes, kind, push and pop.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

import pandas as pd
import zoo

import probe
from probe.importing.checkpoint import read_weights
from probe.importing.weights import import_weights
from probe.runs.destination import Destination

TRAINED_LENGTH = 14
MOST_STATES = 6
SHOWN = ["kind", "states", "follows_to_depth", "fails_at_depth"]


def imported(folder: Path, row: dict[str, str], out: Path) -> probe.Run:
    if "grammar" not in row:
        return zoo.imported(folder, row, out)
    return import_weights(
        read_weights(folder / "networks" / row["network"]),
        probe.Language(str(folder / "grammars" / row["grammar"]), max_length=TRAINED_LENGTH),
        Destination(row["network"], out),
        inputs=row["inputs"].split(),
        classes=row["classes"].split(),
    )


def examined(run: probe.Run, row: dict[str, str], seed: int) -> dict[str, object]:
    start = time.process_time()
    (found,) = probe.analyze("memory", run, seed=seed).runs
    seconds = time.process_time() - start
    kind, witness, count = row.get("kind", "finite"), found["witness"], found["count"] or {}
    has_roles = all(set(found[role]) == set(row.get(role, "").split()) for role in ("push", "pop"))
    is_right = found["kind"] == kind and has_roles
    return {
        "network": row["network"],
        **{key: found[key] for key in SHOWN},
        **{key: count.get(key) and round(count[key], 2) for key in ("one_more", "control")},
        "right": is_right and (kind == "finite" or found["states"] <= MOST_STATES),
        "false witness": bool(witness) and run.predict(witness["input"]) != [witness["network"]],
        "seconds": round(seconds, 1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.getLogger("probe").setLevel(logging.ERROR)
    index = zoo.index_of(arguments.folder)
    with tempfile.TemporaryDirectory() as scratch:
        runs = (imported(arguments.folder, row, Path(scratch, row["network"])) for row in index)
        rows = [examined(run, row, arguments.seed) for run, row in zip(runs, index, strict=True)]
    frame = pd.DataFrame(rows, dtype=object)
    print(frame.to_string(index=False))
    print(
        f"{frame['right'].sum()} of {len(frame)} right, {frame['false witness'].sum()} false "
        f"witnesses; CPU seconds: median {frame['seconds'].median()}, most {frame['seconds'].max()}"
    )
