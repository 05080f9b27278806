"""The answer to a study's claim, at each of its settings, from the cells of its table."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from probe.results.statistics import Estimate
from probe.sweeps.cells import Standing, TableCell
from probe.sweeps.claims import Claim
from probe.sweeps.evidence import SeedValues, convincing
from probe.sweeps.layout import Condition, StudyTable
from probe.sweeps.naming import settings_in_words

FEWEST_SEEDS = 3
FEWEST_SEEDS_FOR_NO_EFFECT = 5
"""Networks tend to succeed or fail outright, so a few seeds easily agree by chance."""

Reply = Literal["yes", "no", "cannot tell", "not run"]
REPLIES: dict[Standing | None, Reply] = {"agrees": "yes", "differs": "no"}


@dataclass(frozen=True)
class Answer:
    setting: Condition
    cell: TableCell
    base: TableCell | None
    reply: Reply

    @property
    def name(self) -> str:
        return settings_in_words(self.setting)

    @property
    def sample(self) -> SeedValues:
        return (
            SeedValues.of(self.cell)
            if self.base is None
            else SeedValues.of_change(self.base, self.cell)
        )

    @property
    def is_run(self) -> bool:
        return self.reply != "not run"

    @property
    def change(self) -> Estimate:
        return self.sample.estimate if self.is_run else Estimate.of([])

    def figures(self) -> dict[str, Any]:
        figures = {
            "name": self.name,
            "setting": self.setting,
            "answer": self.reply,
            "measure": self.cell.measure,
            "estimate": asdict(self.cell.shown),
            "published": self.cell.published,
        }
        if self.base is None:
            return figures
        return figures | {"base": asdict(self.base.shown), "difference": asdict(self.change)}


def answers_to(claim: Claim, table: StudyTable, cells: Sequence[TableCell]) -> list[Answer]:
    answers = []
    for case in claim.cases(table):
        cell, base = cells[case.cell], None if case.base is None else cells[case.base]
        is_run = cell.values and (base is None or base.values)
        answers.append(Answer(case.setting, cell, base, "cannot tell" if is_run else "not run"))
    if claim.published:
        return [replace(a, reply=REPLIES.get(a.cell.standing, a.reply)) for a in answers]
    tested = [at for at, a in enumerate(answers) if a.is_run and a.sample.size >= FEWEST_SEEDS]
    chances = [_chances(claim, answers[at].sample) for at in tested]
    passed = convincing([min(each.values()) for each in chances])
    for at, chance, is_convincing in zip(tested, chances, passed, strict=True):
        if is_convincing:
            answers[at] = replace(answers[at], reply=min(chance, key=chance.__getitem__))
    return answers


def _chances(claim: Claim, sample: SeedValues) -> dict[Reply, float]:
    """The p-value of each reply. Of two equal ones, the first is taken."""
    if claim.at_least is not None:
        return {"yes": sample.above(claim.at_least), "no": sample.below(claim.at_least)}
    if claim.at_most is not None:
        return {"yes": sample.below(claim.at_most), "no": sample.above(claim.at_most)}
    rises, falls = sample.above(0), sample.below(0)
    rises_little = falls_little = 1.0
    if claim.margin is not None and sample.size >= FEWEST_SEEDS_FOR_NO_EFFECT:
        rises_little, falls_little = sample.below(claim.margin), sample.above(-claim.margin)
    if claim.expect == "higher":
        return {"yes": rises, "no": min(falls, rises_little)}
    if claim.expect == "lower":
        return {"yes": falls, "no": min(rises, falls_little)}
    return {"yes": min(rises, falls), "no": max(rises_little, falls_little)}
