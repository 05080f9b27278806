"""A run as something that answers inputs, beside a task that may know the right answers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from probe.analysis.fsa.next_token.acceptor import as_acceptor
from probe.analysis.fsa.next_token.language import COMPLETE
from probe.analysis.fsa.next_token.threshold import expected_in, threshold_for
from probe.analysis.tools.classifying import as_classifier
from probe.automata.moore import Moves
from probe.automata.sampling import sample
from probe.formats.transitions import ACCEPT, REJECT
from probe.models.sites import Edit
from probe.runs.run import Run
from probe.tasks.base import Example
from probe.tasks.grammar import spell

RANDOM_INPUTS = 100


class Respondent:
    """A language model accepts a string if it allows each word, and then the end."""

    def __init__(self, run: Run, rng: np.random.Generator) -> None:
        self.run, self._rng = run, rng
        self.is_language_model = run.network.output == "next-token"
        if self.is_language_model:
            threshold = threshold_for(expected_in(run, rng), None)
            self.classifier = as_acceptor(run, threshold.probability)
        else:
            self.classifier = as_classifier(run)
        self.task = run.task if self.is_language_model else self.classifier.task
        grammar = self.classifier.task.grammar
        assert grammar is not None
        self.grammar, self.moves = grammar, grammar.moves
        self.trained_lengths = self.classifier.trained_complexities
        self._truths: dict[Moves, str | None] = {}
        self._own = {
            example.input: self.target_of(example)
            for split in self.classifier.splits.values()
            for example in split
        }

    @cached_property
    def usual_answer(self) -> str:
        """The network's commonest answer to random inputs. A *member* is an input with another."""
        if self.is_language_model:
            return REJECT
        drawn = [
            moves
            for length in self.trained_lengths[-2:]
            for moves in sample(self.grammar, length, RANDOM_INPUTS, self._rng)
            if self.takes(moves)
        ]
        answers = self.answers(drawn) or [self.classifier.classes[0]]
        return max(sorted(set(answers)), key=answers.count)

    def takes(self, moves: Moves) -> bool:
        return self.grammar.answer(moves) is not None and self.run.network.takes(spell(moves))

    def answers(self, inputs: Sequence[Moves], edits: Sequence[Edit] = ()) -> list[str]:
        outputs = self.classifier.network.outputs([spell(moves) for moves in inputs], edits)
        return [self.label(output) for (output,) in outputs]

    def label(self, output: str) -> str:
        """One of the classifier's outputs, as an answer."""
        if not self.is_language_model:
            return output
        return ACCEPT if output == COMPLETE else REJECT

    def truth(self, moves: Moves) -> str | None:
        """The task's answer, or the label in the run's data, if either is known."""
        if moves not in self._truths:
            example = self.task.example(spell(moves))
            known = self.target_of(example) if example.target else self._own.get(example.input)
            self._truths[moves] = known
        return self._truths[moves]

    def target_of(self, example: Example) -> str:
        if not self.is_language_model:
            return example.target[-1]
        return ACCEPT if self.task.is_sentence(example) else REJECT

    def examples(self, lengths: Sequence[int], count: int) -> dict[Moves, str]:
        """The run's own of those lengths, and `count` fresh ones of each, with their targets."""
        targets = dict(self._own)
        for length in lengths:
            fresh = self.task.sample(length, count, self._rng)
            targets |= {example.input: self.target_of(example) for example in fresh}
        wanted = {
            t: target for t, target in targets.items() if self.task.complexity_of(t) in lengths
        }
        parsed = {self.grammar.parse(tokens): target for tokens, target in wanted.items()}
        return {moves: target for moves, target in parsed.items() if moves and self.takes(moves)}
