"""What `dynamics` says of default runs: python benchmarks/drift.py FOLDER

The runs are trained into FOLDER, unless they are there already.
"""

import argparse
import time
from pathlib import Path

import pandas as pd

import probe
from probe.analysis.dynamics.resets import CURED


def row_of(run: probe.Run) -> dict[str, object]:
    started = time.process_time()
    found = probe.analyze("dynamics", run).runs[0]
    row = {
        "seed": run.seed,
        "verdict": found["verdict"],
        "leaking loops": f"{found['leaking_loops']} of {found['loops']}",
        "loops that stay right": sum(bool(loop["stable"]) for loop in found["leaks"]),
        "left": found["random"]["left"],
        "half by move": found["random"]["half_left_by"],
    }
    if resets := found["resets"]:
        whole = {each["part"]: each for each in resets["parts"] if not each["units"]}
        for name, part in whole.items():
            row[f"errors left, {name.split('/')[-1]}"] = part["errors"] / resets["errors"]
    cure = found["cure"]
    row["cure"] = cure and cure["part"].split("/")[-1]
    row["units"] = cure and (len(cure["units"] or ()) or "all")
    row["needs the state"] = cure and cure["blind_errors"] > CURED * resets["errors"]
    return row | {"CPU seconds": time.process_time() - started}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=12)
    arguments = parser.parse_args()
    folders = [arguments.folder / str(seed) for seed in range(arguments.seeds)]
    runs = [
        probe.load(folder) if (folder / "run.json").exists() else probe.train(seed=seed, out=folder)
        for seed, folder in enumerate(folders)
    ]
    print(pd.DataFrame(map(row_of, runs)).round(2).to_string(index=False))
