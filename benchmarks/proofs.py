"""What is proved: of networks with planted faults, of the zoo, and on Tomita's languages.

The zoo is a folder as in zoo.py. Its networks go straight to the prover, with the task's machine,
so that no search for a witness protects it.
"""

import argparse
import logging
import tempfile
import time
from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from planted import planted
from zoo import imported, index_of

import probe
from probe.analysis.fsa.options import FsaOptions
from probe.automata.moore import Moore
from probe.models.compute import computing
from probe.proofs.proving import prove


def attempt(run: probe.Run, machine: Moore, budget: float) -> dict[str, object]:
    started = time.process_time()
    certificate = prove(run, machine, budget).certificate
    return {
        "proved": certificate is not None,
        "regions": len(certificate.regions) if certificate else 0,
        "seconds": round(time.process_time() - started, 1),
    }


def faults(given: argparse.Namespace) -> None:
    rng = np.random.default_rng(given.seed)
    frame = pd.DataFrame(asdict(planted(rng, given.budget)) for _ in range(given.count))
    frame = frame.assign(networks=1, past_the_search=frame.pop("wait") > FsaOptions().max_length)
    print(frame.groupby(["fault", "cell"]).sum().to_string())
    print(frame.sum(numeric_only=True).to_string())


def zoo(given: argparse.Namespace) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for number, entry in enumerate(index_of(given.zoo)):
            run = imported(given.zoo, entry, Path(scratch, str(number)))
            row = {"network": entry["network"], "has a witness": bool(entry["witness"])}
            rows.append(row | attempt(run, run.task.machine, given.budget))
    frame = pd.DataFrame(rows)
    print(frame.to_string(index=False))
    print(frame.groupby("has a witness")["proved"].agg(["sum", "size"]).to_string())
    print(frame[~frame["proved"]]["seconds"].agg(["median", "max"]).to_string())


def tomita(given: argparse.Namespace) -> None:
    rows, settings = [], {"hidden": 16, "learning_rate": 0.01, "epochs": 20, "resume": True}
    for cell, number, seed in product(given.cells, given.languages, given.seeds):
        name = f"tomita-{number}"
        out = given.runs / f"{name}-{cell}-{seed}"
        run = probe.train(probe.Automaton(name), cell=cell, seed=seed, out=out, **settings)
        result = probe.analyze("fsa", run, proof_budget=0)
        holds = result.runs[0]["verdict"] == "holds"
        row = {"cell": cell, "language": number, "seed": seed, "holds": holds, "proved": False}
        if holds:
            row |= {"the task's": result.runs[0]["matches_task"]}
            row |= attempt(run, result.machines[0].moore, given.budget)
        rows.append(row)
    frame = pd.DataFrame(rows).assign(networks=1)
    print(frame[frame["holds"]].to_string(index=False))
    print(frame.groupby("cell")[["networks", "holds", "proved"]].sum().to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=float, default=FsaOptions().proof_budget)
    trials = parser.add_subparsers(required=True)
    of = {trial: trials.add_parser(trial.__name__) for trial in (faults, zoo, tomita)}
    for trial, own in of.items():
        own.set_defaults(trial=trial)
    of[faults].add_argument("--count", type=int, default=200)
    of[faults].add_argument("--seed", type=int, default=0)
    of[zoo].add_argument("zoo", type=Path)
    of[tomita].add_argument("runs", type=Path, help="where the trained networks are kept")
    of[tomita].add_argument("--cells", nargs="+", default=["srn", "gru", "lstm"])
    of[tomita].add_argument("--languages", nargs="+", type=int, default=range(1, 8))
    of[tomita].add_argument("--seeds", nargs="+", type=int, default=[0])
    arguments = parser.parse_args()
    logging.getLogger("probe").setLevel(logging.ERROR)
    with computing():
        arguments.trial(arguments)
