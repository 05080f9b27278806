"""When does the machine form, and why does the finished network still drift from it?

python analyses/why_it_drifts.py [SEED]
"""

import sys

import probe

seed = int(sys.argv[1]) if len(sys.argv) > 1 else 0
run = probe.train(seed=seed, record_every=2, out=f"checkpoints/why-it-drifts/{seed}", resume=True)

forming = probe.analyze("fsa", run, epoch="all", max_length=20, walks=100)
print(*forming.findings, forming.save("reports/when-it-forms"), sep="\n")

result = probe.analyze("dynamics", run)
print(*result.findings, sep="\n")
for loop in result.runs[0]["leaks"][:5]:
    if loop["fate"] == "leaks":
        witness = loop["witness"]
        (answer,) = run.predict(witness["input"])
        print(f"It says {answer}, not {witness['automaton']}, for {witness['input']}")
print(result.save("reports/why-it-drifts"))
