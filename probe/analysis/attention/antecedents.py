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

ANTECEDENT, VERB = 0, 1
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

    def mean(self, kind: str, column: str = "weight") -> float:
        return float(self.sentences.loc[self.sentences["kind"] == kind, column].mean())


def study_antecedents(run: Run, site: Site, binding: Binding) -> Antecedents:
    model, gaze = run.network, _Gaze(run.network, site, binding.step)
    arguments = slice(binding.step - 2, binding.step + 1)
    rows, mistakes = [], Counter[tuple[str, str]]()
    for kind, clauses in binding.clauses.items():
        outputs = model.outputs([clause.input for clause in clauses])
        for clause, weights, output in zip(clauses, gaze.weights(clauses), outputs, strict=True):
            right = output == clause.target
            uniform = 1 / model.columns_of(site.name, len(clause.input))
            rows.append((kind, right, float(weights[clause.subject_position]), uniform))
            if kind == "withheld" and not right:
                mistakes[" ".join(clause.target[arguments]), " ".join(output[arguments])] += 1
    by_word = gaze.weights(binding.clauses["withheld"]).mean(axis=0).tolist()
    curves = run.history.set_index("epoch").filter(like="antecedent:")
    return Antecedents(
        sentences=pd.DataFrame(rows, columns=["kind", "right", "weight", "uniform"]),
        by_word=dict(zip(WORDS, by_word, strict=False)),
        causal=_causal_tests(gaze, binding) if site.editable else {},
        mistakes=mistakes,
        curves=curves.rename(columns=lambda name: name.removeprefix("antecedent:")),
        withheld_names=binding.withheld_names,
    )


@dataclass(frozen=True)
class _Gaze:
    """The attention at the step that writes the object."""

    model: Model
    site: Site
    step: int

    @torch.no_grad()
    def weights(self, clauses: Sequence[Clause]) -> np.ndarray:
        """[clauses, source], with the teacher forced."""
        if not clauses:
            return np.empty((0, 0))
        tap = Tap(range(len(clauses)), keep=self.site.name.__eq__)
        self.model.logits([Example(clause.input, clause.target) for clause in clauses], tap)
        return tap.kept(self.site.name)[:, self.step].numpy()

    def writes_subject(self, clauses: Sequence[Clause], change: Change | None = None) -> float:
        """The share of clauses whose object is written as their subject."""
        if not clauses:
            return np.nan
        edits = [Edit(self.site.name, change, self.step)] if change else []
        outputs = self.model.outputs([clause.input for clause in clauses], edits)
        pairs = zip(outputs, clauses, strict=True)
        return float(np.mean([out[self.step :][:1] == (each.subject,) for out, each in pairs]))


def _causal_tests(gaze: _Gaze, binding: Binding) -> dict[str, float]:
    changes = {
        "untouched": None,
        "antecedent_masked": _masking(ANTECEDENT),
        "verb_masked": _masking(VERB),
        "forced_to_antecedent": _forcing(ANTECEDENT),
    }
    tests = {
        f"{kind}_{name}": gaze.writes_subject(binding.clauses[kind], change)
        for kind in ("withheld", "trained")
        for name, change in changes.items()
    }
    # Only those as long as a reflexive are sure to begin with their subject and verb.
    length = len(binding.clauses["trained"][0].input)
    plain = [each for each in binding.clauses["non-reflexive"] if len(each.input) == length]
    tests["other_object_untouched"] = gaze.writes_subject(plain)
    tests["other_object_forced_to_subject"] = gaze.writes_subject(plain, _forcing(ANTECEDENT))
    return tests


def _masking(position: int) -> Change:
    def mask(weights: Tensor, at: At) -> Tensor:
        rest = weights + 1e-30  # if the other weights have underflowed, they share alike
        rest[:, position] = 0
        return rest / rest.sum(dim=1, keepdim=True)

    return mask


def _forcing(position: int) -> Change:
    def force(weights: Tensor, at: At) -> Tensor:
        forced = torch.zeros_like(weights)
        forced[:, position] = 1
        return forced

    return force
