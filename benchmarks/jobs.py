"""A whole sweep with one job and with two, from start to report: python benchmarks/jobs.py

The order is 1, 2, 2, 1, so that a machine which slowly speeds up or slows down favours neither.
"""

import argparse
import tempfile

from commands import measured

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", default="paperno --table 4 --table A.5")
    study = parser.parse_args().study
    seconds: dict[int, list[float]] = {1: [], 2: []}
    for jobs in (1, 2, 2, 1):
        with tempfile.TemporaryDirectory() as out:
            seconds[jobs].append(measured(f"sweep {study} --jobs {jobs} --out {out}")[0])
        print(f"--jobs {jobs}: {seconds[jobs][-1]:.0f} s", flush=True)
    print(f"Two jobs are {sum(seconds[1]) / sum(seconds[2]):.2f} times as fast as one.")
