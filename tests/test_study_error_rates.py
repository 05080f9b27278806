"""How often an answer is false where each run succeeds or fails outright, as docs/studies.md says.

The chances are exact: every count of successes is put to the rule, and weighed by its probability.
"""

import math
from collections import Counter
from dataclasses import replace
from itertools import combinations_with_replacement, product
from pathlib import Path

import pytest

from probe.results.rounding import fixed
from probe.sweeps.answers import answers_to
from probe.sweeps.cells import fill
from probe.sweeps.study_file import study_of

DOCS = Path(__file__).parents[1] / "docs" / "studies.md"
CONTRAST = {"contrast": {"cell": ["lstm", "gru"]}}
PUBLISHED = {"published": True}


def chance_of(reply, claim, row, rates, seeds, spread):
    """`rates` has each column's chance of success. A success scores 1, or up to `spread` less."""
    table = {"name": "t", "columns": {"cell": ["lstm", "gru"][: len(rates)]}, "rows": [row]}
    claims = [{"question": "?", "table": "t"} | claim]
    study = study_of({"seeds": seeds, "tables": [table], "claims": claims})
    results = {plan.key: {"seed": str(plan.procedure.seed)} for plan in study.plans()}
    blank = fill(study, study.tables[0], results)
    total = 0
    for outcomes in combinations_with_replacement(product([0, 1], repeat=len(rates)), seeds):
        cells = [
            replace(cell, values={seed: won * (1 - spread * seed / seeds) for seed, won in wins})
            for cell, wins in zip(blank, map(enumerate, zip(*outcomes, strict=True)), strict=True)
        ]
        if answers_to(study.claims[0], study.tables[0], cells)[0].reply == reply:
            total += probability(outcomes, rates)
    return total


def probability(outcomes, rates):
    """In any order."""
    orders = math.factorial(len(outcomes)) / math.prod(
        map(math.factorial, Counter(outcomes).values())
    )
    runs = (run for seed in outcomes for run in zip(seed, rates, strict=True))
    return orders * math.prod(rate if won else 1 - rate for won, rate in runs)


@pytest.mark.parametrize(
    ("words", "reply", "claim", "row", "rates", "spread"),
    [
        ("`at_least = 0.9`", "yes", {"at_least": 0.9}, {}, [0.8], 0),
        ("The same, of", "yes", {"at_least": 0.9}, {"measure": "accuracy_test=1"}, [0.8], 0),
        ("`contrast` |", "yes", CONTRAST, {}, [0.5, 0.5], 0),
        ("`contrast` with", "no", CONTRAST | {"margin": 0.2}, {}, [0.7, 1], 0),
        ("`published`, of 0.7", "yes", PUBLISHED, {"published": [0.7]}, [0.5], 0),
        ("`published`, of 0.8", "no", PUBLISHED, {"published": [0.8]}, [0.8], 0),
        ("The same, if", "no", PUBLISHED, {"published": [0.8]}, [0.8], 0.01),
    ],
)
def test_the_docs_give_the_chance_of_a_false_answer(words, reply, claim, row, rates, spread):
    chances = [fixed(chance_of(reply, claim, row, rates, seeds, spread)) for seeds in (3, 5, 10)]
    lines = [line for line in DOCS.read_text("utf-8").splitlines() if line.startswith(f"| {words}")]
    assert lines[-1].endswith(f"| {reply} | {' | '.join(chances)} |")
