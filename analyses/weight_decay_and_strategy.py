"""What does a network do with right-branching phrases, with the author's weight decay and without?

python analyses/weight_decay_and_strategy.py [SEEDS]
"""

import sys

import probe

seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
task = probe.Possessive(branching="right", complexity=4)
runs = [
    probe.train(task, weight_decay=decay, seed=s, out=f"checkpoints/decay/{decay}-{s}", resume=True)
    for decay in (0.009, 0)
    for s in seeds
]
result = probe.analyze("failure", runs)

print(result.tables["strategies"].to_string(index=False))
print(*result.findings, sep="\n")
print(result.save("reports/decay-and-strategy"))
