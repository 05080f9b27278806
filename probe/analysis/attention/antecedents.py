"""Where the decoder looks when it writes a reflexive's argument, and whether that matters."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from probe.models.recurrent.cells import Parts
from probe.models.recurrent.network import Network
from probe.recording.capture import Observer
from probe.runs.run import Run
from probe.tasks.reflexive import Reflexive
from probe.tasks.sentences import OBJECT_STEP, TRANSITIVE, Sentence

OTHER_OBJECTS = 200
Edit = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Antecedents:
    sentences: pd.DataFrame
    """A row for each: `kind`, `right`, `weight` on the subject, and the `uniform` weight."""
    by_word: dict[str, float]
    """For the withheld reflexives, the mean weight on each word."""
    causal: dict[str, float]
    mistakes: Counter[tuple[str, str]]
    curves: pd.DataFrame
    withheld_names: Sequence[str]

    def mean(self, kind: str, column: str = "weight") -> float:
        return float(self.sentences.loc[self.sentences["kind"] == kind, column].mean())


def study_antecedents(run: Run, task: Reflexive, rng: np.random.Generator) -> Antecedents:
    reflexives = [Sentence.reflexive(name, verb) for name in task.names for verb in TRANSITIVE]
    trained = [s for each in run.splits["train"] if (s := Sentence.parse(each.input))]
    others = [s for s in trained if s.object in task.names and s.object != s.subject]
    kinds = {
        "withheld": [each for each in reflexives if each.subject in task.withheld_names],
        "trained": [each for each in reflexives if each.subject not in task.withheld_names],
        "distractor": [
            s for e in run.splits.get("distractor", []) if (s := Sentence.parse(e.input))
        ],
        "non-reflexive": [others[index] for index in rng.permutation(len(others))[:OTHER_OBJECTS]],
    }
    network, rows, mistakes = run.network, [], Counter[tuple[str, str]]()
    for kind, sentences in kinds.items():
        outputs = network.outputs([each.tokens for each in sentences])
        for each, weights, output in zip(
            sentences, _weights(network, sentences), outputs, strict=True
        ):
            right, uniform = output == each.example.target, 1 / (len(each.tokens) + 1)
            rows.append((kind, right, float(weights[each.subject_position]), uniform))
            if kind == "withheld" and not right:
                mistakes[" ".join(each.example.target[2:5]), " ".join(output[2:5])] += 1
    by_word = _weights(network, kinds["withheld"]).mean(axis=0).tolist()
    curves = run.history.set_index("epoch").filter(like="antecedent:")
    return Antecedents(
        pd.DataFrame(rows, columns=["kind", "right", "weight", "uniform"]),
        dict(zip(("antecedent", "verb", "reflexive", "end"), by_word, strict=True)),
        _causal_tests(network, kinds),
        mistakes,
        curves.rename(columns=lambda name: name.removeprefix("antecedent:")),
        task.withheld_names,
    )


@torch.no_grad()
def _weights(network: Network, sentences: Sequence[Sentence]) -> np.ndarray:
    """[sentences, source] at the step that writes the object, with the teacher forced."""
    if not sentences:
        return np.empty((0, 0))
    observer = Observer()
    network(network.batch([each.example for each in sentences]), hook=observer)
    return observer.stacked("decoder/attention")[:, OBJECT_STEP].cpu().numpy()


def _causal_tests(network: Network, kinds: dict[str, list[Sentence]]) -> dict[str, float]:
    """Each is the share of sentences whose object is written as their subject."""
    tests = {}
    for kind in ("withheld", "trained"):
        sentences = kinds[kind]
        tests[f"{kind}_untouched"] = _writes_subject(network, sentences, lambda weights: weights)
        tests[f"{kind}_antecedent_masked"] = _writes_subject(network, sentences, _masking(0))
        tests[f"{kind}_verb_masked"] = _writes_subject(network, sentences, _masking(1))
        tests[f"{kind}_forced_to_antecedent"] = _writes_subject(network, sentences, _forcing(0))
    plain = [each for each in kinds["non-reflexive"] if not each.distractor]
    tests["other_object_untouched"] = _writes_subject(network, plain, lambda weights: weights)
    tests["other_object_forced_to_subject"] = _writes_subject(network, plain, _forcing(0))
    return tests


def _masking(position: int) -> Edit:
    def mask(weights: Tensor) -> Tensor:
        rest = weights + 1e-30  # if the other weights have underflowed, they share alike
        rest[:, position] = 0
        return rest / rest.sum(dim=1, keepdim=True)

    return mask


def _forcing(position: int) -> Edit:
    def force(weights: Tensor) -> Tensor:
        forced = torch.zeros_like(weights)
        forced[:, position] = 1
        return forced

    return force


@torch.no_grad()
def _writes_subject(network: Network, sentences: Sequence[Sentence], edit: Edit) -> float:
    def hook(site: str, step: int, parts: Parts) -> Parts:
        return (
            {"attention": edit(parts["attention"])}
            if (site, step) == ("decoder", OBJECT_STEP)
            else parts
        )

    if not sentences:
        return np.nan
    predictions = network.respond(network.batch([each.example for each in sentences]), hook)
    written = (Sentence.written_object(prediction.output) for prediction in predictions)
    return float(
        np.mean([name == each.subject for name, each in zip(written, sentences, strict=True)])
    )
