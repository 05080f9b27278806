"""Where the decoder looks when it writes a reflexive's argument, and whether that matters."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from probe.models.interface import Model
from probe.models.sites import At, Edit, Site
from probe.models.tap import Tap
from probe.runs.run import Run
from probe.tasks.base import Example
from probe.tasks.offers import Binding, Clause

ANTECEDENT, VERB, REFLEXIVE = 0, 1, 2
WORDS = ("antecedent", "verb", "reflexive", "end")
Change = Callable[[Tensor, At], Tensor]


@dataclass(frozen=True)
class Antecedents:
    sentences: pd.DataFrame
    """A row for each: `kind`, `right`, `weight` on the subject, and the `uniform` weight."""
    by_word: dict[str, float]
    """For the withheld reflexives, the mean weight on each word."""
    causal: dict[str, float]
    """Empty if the attention cannot be edited."""
    mistakes: Counter[tuple[str, str]]
    curves: pd.DataFrame
    withheld_names: Sequence[str]

    def weight(self, kind: str) -> float:
        """The mean weight on the subject, in sentences of that kind."""
        return self._mean(kind, "weight")

    @property
    def uniform_weight(self) -> float:
        return self._mean("withheld", "uniform")

    @property
    def withheld_accuracy(self) -> float:
        return self._mean("withheld", "right")

    def _mean(self, kind: str, column: str) -> float:
        return float(self.sentences.loc[self.sentences["kind"] == kind, column].mean())


def study_antecedents(run: Run, binding: Binding) -> Antecedents:
    model = run.network
    gaze = Gaze(model, model.sites.attention(), binding.step)
    arguments = slice(binding.step - 2, binding.step + 1)  # subject, comma, object
    rows, mistakes = [], Counter[tuple[str, str]]()
    for kind, clauses in binding.clauses.items():
        outputs = model.outputs([clause.input for clause in clauses])
        for clause, weights, output in zip(clauses, gaze.weights(clauses), outputs, strict=True):
            right = output == clause.target
            uniform = 1 / model.columns_of(gaze.sites[-1].name, len(clause.input))
            rows.append((kind, right, float(weights[clause.subject_position]), uniform))
            if kind == "withheld" and not right:
                mistakes[" ".join(clause.target[arguments]), " ".join(output[arguments])] += 1
    by_word = gaze.weights(binding.clauses["withheld"]).mean(axis=0).tolist()
    curves = run.history.set_index("epoch").filter(like="antecedent:")
    return Antecedents(
        sentences=pd.DataFrame(rows, columns=["kind", "right", "weight", "uniform"]),
        by_word=dict(zip(WORDS, by_word, strict=False)),
        causal=_causal_tests(gaze, binding) if gaze.is_editable else {},
        mistakes=mistakes,
        curves=curves.rename(columns=lambda name: name.removeprefix("antecedent:")),
        withheld_names=binding.withheld_names,
    )


@dataclass(frozen=True, eq=False)
class Gaze:
    """The attention of some heads at one position, taken together."""

    model: Model
    sites: Sequence[Site]
    position: int

    @property
    def is_editable(self) -> bool:
        return all(site.editable for site in self.sites)

    @torch.no_grad()
    def weights(self, clauses: Sequence[Clause]) -> np.ndarray:
        """[clauses, source]: the mean over the heads, with the teacher forced."""
        if not clauses:
            return np.empty((0, 0))
        names = [site.name for site in self.sites]
        tap = Tap(range(len(clauses)), keep=names.__contains__)
        self.model.logits([Example(clause.input, clause.target) for clause in clauses], tap)
        return np.mean([tap.kept(name)[:, self.position].numpy() for name in names], axis=0)

    def edits(self, change: Change | None) -> list[Edit]:
        return [Edit(site.name, change, self.position) for site in self.sites] if change else []


def writes_subject(
    model: Model, clauses: Sequence[Clause], step: int, edits: Sequence[Edit]
) -> float:
    """The share of clauses whose object, which is written at `step`, is their subject."""
    if not clauses:
        return np.nan
    outputs = model.outputs([clause.input for clause in clauses], edits)
    objects = [output[step] if step < len(output) else None for output in outputs]
    return float(
        np.mean([name == each.subject for name, each in zip(objects, clauses, strict=True)])
    )


def plain_clauses(binding: Binding) -> list[Clause]:
    """With another name as object. Only those as long as a reflexive begin as one does."""
    length = len([*binding.clauses["withheld"], *binding.clauses["trained"]][0].input)
    return [each for each in binding.clauses["non-reflexive"] if len(each.input) == length]


def _causal_tests(gaze: Gaze, binding: Binding) -> dict[str, float]:
    def written(clauses: Sequence[Clause], change: Change | None) -> float:
        return writes_subject(gaze.model, clauses, binding.step, gaze.edits(change))

    changes = {
        "untouched": None,
        "antecedent_masked": masking(ANTECEDENT),
        "verb_masked": masking(VERB),
        "forced_to_antecedent": _forcing(ANTECEDENT),
    }
    tests = {
        f"{kind}_{name}": written(binding.clauses[kind], change)
        for kind in ("withheld", "trained")
        for name, change in changes.items()
    }
    plain = plain_clauses(binding)
    tests["other_object_untouched"] = written(plain, None)
    tests["other_object_forced_to_subject"] = written(plain, _forcing(ANTECEDENT))
    return tests


def masking(position: int) -> Change:
    def mask(weights: Tensor, at: At) -> Tensor:
        rest = weights + 1e-30  # if the other weights have underflowed, they share alike
        rest[:, position] = 0
        return rest / rest.sum(dim=1, keepdim=True)

    return mask


def zeroing(position: int) -> Change:
    return lambda weights, at: weights.index_fill(1, torch.tensor(position).to(weights.device), 0)


def _forcing(position: int) -> Change:
    def force(weights: Tensor, at: At) -> Tensor:
        forced = torch.zeros_like(weights)
        forced[:, position] = 1
        return forced

    return force
