"""How often each analysis is wrong, on generated networks: python benchmarks/verdicts.py

A trial is decided by the seed and its number, so `--seed S --first N --count 1` repeats one.
"""

import argparse
import importlib
import logging
import pkgutil
import secrets
from dataclasses import asdict

import known
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from known.drawing import Trial

ANALYSES = [each.name for each in pkgutil.iter_modules(known.__path__) if each.name != "drawing"]
JUDGEMENTS = ["right", "cannot tell", "false"]


def tried(analysis: str, seed: int, number: int) -> Trial:
    logging.getLogger("probe").setLevel(logging.ERROR)
    module = importlib.import_module(f"known.{analysis}")
    return module.trial(np.random.default_rng([seed, number]))


def print_results(analysis: str, trials: dict[int, Trial]) -> None:
    frame = pd.DataFrame(map(asdict, trials.values()))
    counts = frame["judgement"].value_counts()
    tally = ", ".join(f"{counts.get(each, 0)} {each}" for each in JUDGEMENTS)
    print(f"\n{analysis}: of {len(frame)} networks, {tally}")
    print(pd.crosstab(frame["truth"], frame["verdict"]).to_string())
    for number, trial in trials.items():
        if trial.judgement != "right":
            print(f"  {number}, {trial.judgement}; truly {trial.truth}. {trial.detail}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--analyses", nargs="+", choices=ANALYSES, default=ANALYSES)
    parser.add_argument("--count", type=int, default=300, help="networks for each analysis")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="if not fresh")
    parser.add_argument("--first", type=int, default=0, help="the number of the first trial")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    print(f"Seed {arguments.seed}")
    numbers = range(arguments.first, arguments.first + arguments.count)
    for name in arguments.analyses:
        trials = Parallel(arguments.jobs)(delayed(tried)(name, arguments.seed, n) for n in numbers)
        print_results(name, dict(zip(numbers, trials, strict=True)))
