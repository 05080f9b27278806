"""Is an LSTM that has learned (10)* right on strings of every length?

python analyses/proved_right.py [SEEDS]
"""

import sys

import probe

seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
task, settings = probe.Automaton("tomita-2"), {"hidden": 16, "learning_rate": 0.01, "epochs": 20}
runs = [
    probe.train(task, seed=seed, out=f"checkpoints/proved-right/{seed}", resume=True, **settings)
    for seed in seeds
]
result = probe.analyze("fsa", runs)

right = 0
for run, found in zip(runs, result.runs, strict=True):
    if found["proved"]:
        checked = probe.verify(found["certificate"], run)
        right += bool(checked.matches_task)
        print(f"Seed {run.seed}. {checked}")
    else:
        print(f"Seed {run.seed}. Not proved: {found['not_proved_because'] or found['verdict']}.")
print(f"For {right} of {len(runs)} seeds, the network is proved right at every length.")
print(result.save("reports/proved-right"))
