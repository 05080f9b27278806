"""Does an LSTM that accepts aⁿbⁿ count? How far, and where does it keep the count?

python analyses/counting.py [SEEDS]
"""

import sys

import probe

seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
task = probe.Automaton("anbn", max_length=20, examples=1000)
settings = {"hidden": 10, "learning_rate": 0.01, "epochs": 30}
runs = [
    probe.train(task, seed=seed, out=f"checkpoints/counting/{seed}", resume=True, **settings)
    for seed in seeds
]
result = probe.analyze("memory", runs)

print(result.tables["runs"].to_string(index=False))
print(*result.findings, sep="\n")
for run, found in zip(runs, result.runs, strict=True):
    if (count := found["count"]) and count["used"]:
        print(
            f"Seed {run.seed} wants one more b in {count['one_more']:.0%} of trials (controls: "
            f"{count['control']:.0%}); units: {', '.join(count['units']) or 'many'}"
        )
print(result.save("reports/counting"))
