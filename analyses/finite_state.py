"""Has a network that interprets "Ann's child's friend" become a finite-state machine?

python analyses/finite_state.py [SEEDS]
"""

import sys

import probe

seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
runs = [probe.train(seed=s, out=f"checkpoints/finite-state/{s}", resume=True) for s in seeds]
result = probe.analyze("fsa", runs)

print(result.tables["runs"].to_string(index=False))
print(*result.findings, sep="\n")
for run, found in zip(runs, result.runs, strict=True):
    if witness := found["witness"]:
        (answer,) = run.predict(witness["input"])
        print(f"Seed {run.seed} says {answer}, not {witness['automaton']}, for {witness['input']}")
print(result.save("reports/finite-state"))
