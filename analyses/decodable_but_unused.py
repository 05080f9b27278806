"""Does the network remember whose phrase it is, and does it use that memory?

python analyses/decodable_but_unused.py
"""

import probe


def first_name(prefix: tuple[str, ...]) -> str | None:
    """Only once a relation has been heard, for until then the name is the referent."""
    return prefix[0] if len(prefix) > 2 else None


run = probe.train(out="checkpoints/first-name", resume=True)
for analysis in ("diagnostic", "intervention"):
    result = probe.analyze(analysis, run, variable=["referent", first_name])
    print(*result.findings, result.save(f"reports/first-name/{analysis}"), sep="\n")
