"""The three extraction methods side by side on a folder of other people's networks.

The folder has networks/, machines/ and an index.csv with the columns network, machine, cell,
inputs, classes and witness.
"""

import argparse
import csv
import logging
import tempfile
from pathlib import Path
from statistics import median

import pandas as pd
import torch

from probe.analysis.fsa.options import FsaOptions
from probe.analysis.fsa.search.whole import WitnessSearch
from probe.analysis.fsa.verdict import Examiner
from probe.importing.checkpoint import read_weights
from probe.importing.weights import import_weights
from probe.models.compute import computing
from probe.models.interface import count_right
from probe.runs.destination import Destination
from probe.runs.run import Run
from probe.tasks import Automaton
from probe.tasks.grammar import spell

BISECTIONS = 9


def index_of(zoo: Path) -> list[dict[str, str]]:
    return list(csv.DictReader((zoo / "index.csv").read_text().splitlines()))


def imported(zoo: Path, row: dict[str, str], out: Path) -> Run:
    return import_weights(
        read_weights(zoo / "networks" / row["network"]),
        Automaton(file=str(zoo / "machines" / row["machine"])),
        Destination(row["network"], out),
        inputs=row["inputs"].split(),
        classes=row["classes"].split(),
        nonlinearity="relu" if row["cell"] == "relu" else "tanh",
    )


def add_noise(run: Run, accuracy: float, generator: torch.Generator) -> None:
    """Gaussian, in proportion to each tensor's spread, until accuracy is down to `accuracy`."""
    weights = [w for name, w in run.network.named_parameters() if "embedding" not in name]
    clean = [weight.clone() for weight in weights]
    noise = [torch.randn(weight.shape, generator=generator) * weight.std() for weight in weights]
    examples, low, high = run.splits["dev"] + run.splits["test"], 0.0, 1.0
    for _ in range(BISECTIONS):
        scale = (low + high) / 2
        for weight, before, change in zip(weights, clean, noise, strict=True):
            weight.copy_(before + scale * change)
        too_good = count_right(run.network, examples) / len(examples) > accuracy
        low, high = (scale, high) if too_good else (low, scale)


def examined(run: Run, method: str, known_witness: bool, options: FsaOptions) -> dict[str, object]:
    """Each method draws its own inputs, so that none is timed on another's work."""
    outcome = Examiner(WitnessSearch(run, run.task.grammar, options)).examine(method)
    machine, witness = outcome.machine, outcome.witness
    confirmed = bool(witness) and run.predict(" ".join(spell(witness))) != [machine.answer(witness)]
    true_machine = machine is not None and machine.difference(run.task.machine) is None
    return {
        "method": method,
        "true machine": true_machine,
        "known witnesses found": known_witness and confirmed and true_machine,
        "false witnesses": bool(witness) and not confirmed,
        "extraction": outcome.extraction_seconds,
        "with search": outcome.extraction_seconds + outcome.search_seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("--methods", nargs="+", default=["merge", "kmeans", "kv"])
    parser.add_argument("--accuracy", type=float, help="add weight noise down to this accuracy")
    parser.add_argument("--seed", type=int, default=0, help="of the search, and of any noise")
    parser.add_argument("--budget", type=float, default=FsaOptions().budget)
    arguments = parser.parse_args()
    logging.getLogger("probe").setLevel(logging.ERROR)
    index = index_of(arguments.zoo)
    options = FsaOptions(seed=arguments.seed, budget=arguments.budget)
    rows, generator = [], torch.Generator().manual_seed(arguments.seed)
    with tempfile.TemporaryDirectory() as scratch, computing(), torch.no_grad():
        for number, entry in enumerate(index):
            run = imported(arguments.zoo, entry, Path(scratch, str(number)))
            if arguments.accuracy:
                add_noise(run, arguments.accuracy, generator)
            rows += [examined(run, m, bool(entry["witness"]), options) for m in arguments.methods]
    by_method = pd.DataFrame(rows).groupby("method", sort=False)
    counts = by_method[["true machine", "known witnesses found", "false witnesses"]].sum()
    seconds = (
        by_method[["extraction", "with search"]].agg(median).round(2).add_suffix(" (median s)")
    )
    print(
        f"{len(index)} networks, {sum(bool(each['witness']) for each in index)} with a known "
        "witness"
    )
    print(counts.join(seconds).to_string())
