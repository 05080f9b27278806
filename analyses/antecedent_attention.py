"""When Alice has never been a transitive subject, how does a network resolve her "herself"?

python analyses/antecedent_attention.py [SEEDS]
"""

import sys

import probe

seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
task = probe.Reflexive(experiment="4a")
runs = [
    probe.train(task, cell="srn", seed=s, out=f"checkpoints/antecedent/{s}", resume=True)
    for s in seeds
]
result = probe.analyze("attention", runs, text="Alice sees herself")

print(result.tables["runs"].to_string(index=False))
print(*result.findings, sep="\n")
print(result.save("reports/antecedent"))
