"""The answer to a study's claim, at each of its settings, from the cells of its table."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from probe.results.rounding import Writer, telling_apart
from probe.results.statistics import Estimate
from probe.sweeps.cells import TableCell
from probe.sweeps.claims import Claim
from probe.sweeps.evidence import LEVEL, SeedValues, convincing
from probe.sweeps.layout import Condition, StudyTable
from probe.sweeps.ledger import could_be_stored_as
from probe.sweeps.naming import ROW, settings_in_words
from probe.sweeps.published import Standing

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
    is_on_published: bool = False
    bar: float | None = None
    within: Condition = field(default_factory=dict)
    """The values to which the claim holds all of its answers."""

    @property
    def name(self) -> str:
        if self.setting.get(ROW) == "":
            return settings_in_words(self.setting | {ROW: self.cell.measure_name})
        return settings_in_words(self.setting)

    @property
    def cells(self) -> list[TableCell]:
        return [self.cell] if self.base is None else [self.base, self.cell]

    @property
    def sample(self) -> SeedValues:
        return (
            SeedValues.of(self.cell)
            if self.base is None
            else SeedValues.of_change(self.base, self.cell)
        )

    @property
    def has_values(self) -> bool:
        return all(cell.values for cell in self.cells)

    @property
    def can_be_judged(self) -> bool:
        return all(cell.can_be_judged for cell in self.cells)

    @property
    def estimate(self) -> Estimate:
        """With the interval that the answer rests on."""
        return self.cell.shown if self.is_on_published else self.cell.estimate

    @property
    def change(self) -> Estimate:
        if not self.has_values:
            return Estimate.of([])
        change = self.sample.estimate
        if change.n > 1 and all(cell.is_share for cell in self.cells):
            return replace(change, low=max(change.low, -1.0), high=min(change.high, 1.0))
        return change

    @property
    def written(self) -> Writer:
        """A yes or no must not seem to rest on two equal figures."""
        other = self.bar if self.base is None else self.base.estimate.mean
        is_decided = self.reply in ("yes", "no")
        if other is None or not is_decided or could_be_stored_as(other, self.estimate.mean):
            return self.cell.written
        return telling_apart(self.estimate.mean, other, self.cell.written)

    def figures(self) -> dict[str, Any]:
        figures = {
            "name": self.name,
            "setting": self.setting,
            "answer": self.reply,
            "measure": self.cell.measure,
            "estimate": asdict(self.estimate),
            "published": self.cell.published,
        }
        if self.base is None:
            return figures
        return figures | {"base": asdict(self.base.estimate), "difference": asdict(self.change)}


def answers_to(claim: Claim, table: StudyTable, cells: Sequence[TableCell]) -> list[Answer]:
    bar = claim.at_most if claim.at_least is None else claim.at_least
    narrowing = claim.narrowing(table)
    answers = []
    for case in claim.cases(table):
        cell, base = cells[case.cell], None if case.base is None else cells[case.base]
        reply: Reply = "cannot tell" if cell.plans and (base is None or base.plans) else "not run"
        answer = Answer(
            setting=case.setting,
            cell=cell,
            base=base,
            reply=reply,
            is_on_published=claim.published,
            bar=bar,
            within={name: each for name, each in narrowing.items() if name not in case.setting},
        )
        answers.append(answer)
    tested = [at for at, answer in enumerate(answers) if answer.can_be_judged]
    if claim.published:
        replies = [REPLIES.get(answers[at].cell.standing, "cannot tell") for at in tested]
    else:
        replies = _replies(claim, [answers[at].sample for at in tested])
    for at, reply in zip(tested, replies, strict=True):
        answers[at] = replace(answers[at], reply=reply)
    return answers


def _replies(claim: Claim, samples: Sequence[SeedValues]) -> list[Reply]:
    chances = [_chances(claim, sample) for sample in samples]
    passed = convincing([min(each.values()) for each in chances])
    replies: list[Reply] = []
    for chance, is_convincing in zip(chances, passed, strict=True):
        if not is_convincing:
            replies.append("cannot tell")
        elif claim.margin is not None and chance["no"] <= LEVEL / len(chances):
            replies.append("no")  # a difference may be shown too, but it is too small to matter
        else:
            replies.append(min(chance, key=chance.__getitem__))
    return replies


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
