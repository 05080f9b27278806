"""Which strategy explains a classifier's answers on inputs that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from probe.analysis.failure import contest, ladder, rungs
from probe.analysis.failure.contest import LONGEST_WINDOW
from probe.analysis.failure.inputs import Item, UnseenInputs
from probe.analysis.failure.ladder import Explanation, Strategy
from probe.analysis.failure.rungs import ENOUGH, Rung
from probe.analysis.tools.base import Options
from probe.analysis.tools.classifying import as_classifier
from probe.analysis.tools.substitution import substituted
from probe.runs.run import Run
from probe.settings import option
from probe.tasks.grammar import spell

SUBSTITUTED_INPUTS = 60
EXAMPLES = 8

Explained = Strategy | Literal["cannot-tell", "unexplained"]


@dataclass(frozen=True)
class FailureOptions(Options):
    count: int = option(
        600,
        "Most inputs at each complexity, or from each of an encoder-decoder's sets.",
        minimum=30,
        maximum=100_000,
    )


@dataclass(frozen=True, kw_only=True)
class Failure:
    rungs: list[Rung]
    survivors: list[Rung]
    items: list[Item]
    """Those that were scored."""
    answers: list[str]
    """The network's, to those."""
    balanced: bool
    has_unanswerable: bool
    constant: str | None
    training_majority: str
    majority_margin: float
    forgetting: pd.DataFrame
    examples: pd.DataFrame

    @property
    def chosen(self) -> Rung | None:
        return _chosen(self.survivors)

    @property
    def strategy(self) -> Explained:
        if self.chosen:
            return self.chosen.strategy
        return "cannot-tell" if self.survivors else "unexplained"

    @property
    def rivals(self) -> list[Rung]:
        """The survivors, with the best fit first."""
        return sorted(self.survivors, key=lambda rung: -rung.fit)

    @property
    def complexities(self) -> list[int]:
        return sorted({item.complexity for item in self.items})

    @property
    def composition(self) -> Rung:
        return next(rung for rung in self.rungs if rung.strategy == "compositional")

    @property
    def accuracy(self) -> float:
        return self.composition.fit

    @property
    def chance(self) -> float:
        truths = np.unique([item.truth for item in self.items], return_inverse=True)[1]
        shares = np.bincount(truths, [item.weight for item in self.items])
        return float(shares.max() / shares.sum())

    @property
    def allowed(self) -> list[Rung]:
        """The narrowest shortcut of each kind that fits the network, but the task too."""
        narrowest: dict[str, Rung] = {}
        for rung in self.rungs:
            if rung.standing == "the task allows it" and rung.fit >= ENOUGH:
                narrowest.setdefault(rung.strategy, rung)
        return list(narrowest.values())

    def counts(self, complexity: int | None = None) -> tuple[int, int]:
        """Right answers, and inputs."""
        pairs = zip(self.items, self.answers, strict=True)
        right = [i.truth == answer for i, answer in pairs if complexity in (None, i.complexity)]
        return sum(right), len(right)


def measure(run: Run, options: FailureOptions) -> Failure:
    run, rng = as_classifier(run), np.random.default_rng(options.seed)
    inputs = UnseenInputs(run, options.count, rng)
    bag = ladder.bag_of_words(inputs, rng)
    explanations = [*_explanations(inputs), bag]
    items = rungs.contest_items(explanations, inputs)
    scored = [rungs.of_explanation(explanation, inputs, items) for explanation in explanations]
    if merged := rungs.of_merged_classes(inputs, items, bag):
        scored.append(merged)
    survivors = contest.survivors(scored)
    chosen = _chosen(survivors)

    majority, margin = _training_majority(run)
    longest = [item for item in inputs.scored if item.complexity == inputs.complexities[-1]]
    return Failure(
        rungs=scored,
        survivors=survivors,
        items=inputs.scored,
        answers=inputs.answers(inputs.scored),
        balanced=inputs.balanced,
        has_unanswerable=inputs.has_unanswerable,
        constant=ladder.commonest_answer(inputs.network, inputs.fitting),
        training_majority=majority,
        majority_margin=margin,
        forgetting=_forgetting(run, inputs, longest[:SUBSTITUTED_INPUTS], rng),
        examples=_examples(inputs, longest, chosen.explanation if chosen else None),
    )


def _chosen(survivors: Sequence[Rung]) -> Rung | None:
    return survivors[0] if len(survivors) == 1 and survivors[0].standing == "passed" else None


def _training_majority(run: Run) -> tuple[str, float]:
    """The commonest class, and the share of the examples by which it leads the next."""
    targets = Counter(example.target[0] for example in run.splits["train"])
    (majority, most), *others = targets.most_common()
    second = others[0][1] if others else 0
    return majority, (most - second) / targets.total()


def _explanations(inputs: UnseenInputs) -> list[Explanation]:
    explanations = [ladder.constant(inputs), ladder.composition(), ladder.length_alone(inputs)]
    longest = inputs.complexities[-1]
    for end in ("suffix", "prefix"):
        lengths = range(1, min(longest, LONGEST_WINDOW + 1))
        windows = [ladder.window(end, length, inputs) for length in lengths]
        # Only a still longer window can tell a memory that ends from one that fades.
        longer = (LONGEST_WINDOW + longest) // 2
        if longer > LONGEST_WINDOW and any(rungs.fit(w, inputs) >= ENOUGH for w in windows):
            windows.append(ladder.window(end, longer, inputs))
        explanations += windows
    return explanations


def _forgetting(
    run: Run, inputs: UnseenInputs, items: Sequence[Item], rng: np.random.Generator
) -> pd.DataFrame:
    """How often the answer changes when the content word so far from the end is replaced."""
    trials = []
    for item in items:
        tokens = spell(item.moves)
        from_the_end = (substituted(run, tokens, at, rng) for at in reversed(range(len(tokens))))
        of_content_words = filter(None, from_the_end)
        for distance, variants in enumerate(of_content_words):
            for variant in variants:
                if truth := run.task.answer(variant):
                    trials.append((distance, item, variant, truth))
    outputs = run.network.outputs([tokens for _, _, tokens, _ in trials])
    answers = dict(zip(items, inputs.answers(items), strict=True))
    rows = [
        (distance, output != (answers[item],), truth != (item.truth,))
        for (distance, item, _, truth), output in zip(trials, outputs, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["distance", "changes", "should"])
    return frame.groupby("distance", as_index=False).mean()


def _examples(
    inputs: UnseenInputs, items: Sequence[Item], explanation: Explanation | None
) -> pd.DataFrame:
    """Mistakes first; and, of those, inputs that end or begin alike, so that such a rule shows."""
    answers = dict(zip(items, inputs.answers(items), strict=True))
    direction = 1 if explanation and explanation.strategy == "prefix" else -1
    in_order = sorted(items, key=lambda i: (answers[i] == i.truth, i.moves[::direction]))
    shown = in_order[:EXAMPLES]
    columns: dict[str, Sequence[str | None]] = {
        "Input": [" ".join(item.moves) for item in shown],
        "True answer": [item.truth for item in shown],
        "Network": inputs.answers(shown),
    }
    if explanation and explanation.strategy != "compositional":
        columns[f"Going by {explanation.label}"] = explanation.predict(shown)
    return pd.DataFrame(columns)
