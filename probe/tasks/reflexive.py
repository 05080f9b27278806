"""Frank and Petty's (2020) reflexives: "alice sees herself" means see ( alice , alice )."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import ClassVar, Self

import numpy as np

from probe.errors import ProbeError
from probe.settings import option
from probe.tasks import anaphora, logical_forms
from probe.tasks.base import Example, History, Splits, Task, Tokens, Variables
from probe.tasks.offers import Analogy, Binding, Junction, Mistake
from probe.tasks.sentences import (
    FEMALE,
    INTRANSITIVE,
    MALE,
    REFLEXIVES,
    TRANSITIVE,
    Sentence,
    gender_of,
)

EXPERIMENTS = ("1", "2", "3", "4a", "4b", "5a", "5b")
DISTRACTORS = ("none", "after", "fronted", "both", "ambiguous")
RULES = ("subject", "first", "nearest")


@dataclass(frozen=True)
class Reflexive(Task):
    """Write the logical form of a sentence that may have a reflexive (Frank and Petty 2020)."""

    name: ClassVar = "reflexive"
    defaults: ClassVar = {"recipe": "paper", "attention": "multiplicative"}
    citation: ClassVar = (
        "Frank, R. and Petty, J. (2020). Sequence-to-sequence networks learn the meaning of "
        "reflexive anaphora. Workshop on Computational Models of Reference, Anaphora and "
        "Coreference."
    )

    experiment: str = option("2", "Which sentences are withheld.", choices=EXPERIMENTS)
    withhold: int | None = option(
        None, "How many names are withheld: 1, or 2 in experiment 3.", minimum=1
    )
    gender: str = option("female", "Whose names are withheld.", choices=("female", "male"))
    female_names: int = option(15, "Female names in the language.", minimum=1, maximum=len(FEMALE))
    male_names: int = option(11, "Male names in the language.", minimum=1, maximum=len(MALE))
    distractor: str = option(
        "none",
        "Add `near NAME` after the subject, fronted, or both; with `ambiguous`, no reflexive "
        "has one in training.",
        choices=DISTRACTORS,
    )
    split_seed: int | None = option(None, "Seed of the split, if not the run's.", minimum=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        available = self.female_names if self.gender == "female" else self.male_names
        if self._withheld_count >= available:
            raise ProbeError(
                f"Cannot withhold {self._withheld_count} of {available} {self.gender} names: at "
                "least one must be an antecedent in training."
            )

    def build(self, seed: int) -> tuple[Self, Splits]:
        rng = np.random.default_rng([seed if self.split_seed is None else self.split_seed, 1])
        plain = list(self._plain_sentences())
        withheld = [sentence for sentence in plain if self._is_withheld(sentence)]
        pool = [sentence for sentence in plain if not self._is_withheld(sentence)]
        scored = {"withheld": withheld} | self._scored_sets(withheld)
        if self.distractor != "none":
            pool, scored["distractor"] = self._with_distractors(pool, rng)
        pool = [pool[index] for index in rng.permutation(len(pool))]
        train_end, dev_end = int(0.8 * len(pool)), int(0.9 * len(pool))
        splits = {"train": pool[:train_end], "dev": pool[train_end:dev_end], "test": pool[dev_end:]}
        return self, {
            name: [sentence.example for sentence in sentences]
            for name, sentences in (splits | scored).items()
        }

    @property
    def label(self) -> str:
        return f"reflexive-{self.experiment}"

    @property
    def writes_sequences(self) -> bool:
        return True

    @cached_property
    def names(self) -> Tokens:
        return FEMALE[: self.female_names] + MALE[: self.male_names]

    @cached_property
    def withheld_names(self) -> Tokens:
        return (FEMALE if self.gender == "female" else MALE)[: self._withheld_count]

    def answer(self, tokens: Tokens) -> Tokens:
        sentence = Sentence.parse(tokens)
        return sentence.example.target if sentence else ()

    def variables(self, tokens: Tokens) -> Variables:
        """Each variable has a value from the word that settles it onwards."""
        sentence = Sentence.parse(tokens)
        settled = dict.fromkeys(("subject", "gender", "verb", "reflexive"), (0, ""))
        if sentence:
            verb = tokens.index(sentence.verb)
            settled = {
                "subject": (sentence.subject_position, sentence.subject),
                "gender": (sentence.subject_position, gender_of(sentence.subject)),
                "verb": (verb, sentence.verb),
                "reflexive": (len(tokens) - 1, "yes" if sentence.is_reflexive else "no"),
            }
        return {
            name: [""] * start + [value] * (len(tokens) - start)
            for name, (start, value) in settled.items()
        }

    @property
    def state_variable(self) -> str:
        return "subject"

    def alternatives(self, tokens: Tokens, position: int) -> Sequence[str]:
        word = tokens[position]
        if word in self.names:
            kind = [name for name in self.names if gender_of(name) == gender_of(word)]
        elif word in REFLEXIVES.values():
            kind = list(self.names)
        else:
            kind = [verb for verbs in (TRANSITIVE, INTRANSITIVE) if word in verbs for verb in verbs]
        return [other for other in kind if other != word]

    def junctions(self, complexity: int, count: int, rng: np.random.Generator) -> list[Junction]:
        return anaphora.around_the_subject(self.names, count, rng)

    def junctions_among(
        self, inputs: Sequence[Tokens], count: int, rng: np.random.Generator
    ) -> list[Junction]:
        return anaphora.among_reflexives(inputs, count, rng)

    def binding(self, splits: Splits, rng: np.random.Generator) -> Binding:
        return anaphora.binding(self.names, self.withheld_names, splits, rng)

    def analogy(self) -> Analogy:
        return anaphora.analogy(self.names, self.withheld_names, self.gender)

    def mistake(self, example: Example, output: Tokens) -> Mistake | None:
        sentence = Sentence.parse(example.input)
        return logical_forms.mistake(sentence, output) if sentence else None

    def is_telling(self, tokens: Tokens) -> bool:
        return tokens[-1] in REFLEXIVES.values()

    def tracked(self) -> Splits:
        return {
            f"antecedent:{name}": [Sentence.reflexive(name, verb).example for verb in TRANSITIVE]
            for name in self.names
        }

    def scores(
        self, splits: Splits, outputs: Mapping[Tokens, Tokens], history: History
    ) -> dict[str, float]:
        """The time to learn, and how often the reflexive's argument is each rule's choice."""
        sentences = [Sentence.parse(each.input) for each in splits.get("distractor", [])]
        followed = [
            [sentence.written_object(outputs[sentence.tokens]) == name for name in sentence.rules]
            for sentence in sentences
            if sentence
        ]
        shares = np.mean(followed, axis=0).tolist() if followed else []
        scores = {f"rule_{rule}": share for rule, share in zip(RULES, shares, strict=False)}
        learned = {
            name: min(epochs)
            for name in self.names
            if (epochs := [row["epoch"] for row in history if row[f"antecedent:{name}"] == 1])
        }
        if all(name in learned for name in self.withheld_names):
            last = max(learned[name] for name in self.withheld_names)
            scores["time_to_learn"] = last - min(learned.values())
        return scores

    @property
    def _withheld_count(self) -> int:
        return self.withhold or (2 if self.experiment == "3" else 1)

    def _plain_sentences(self) -> Iterator[Sentence]:
        for subject in self.names:
            yield from (Sentence(subject, verb) for verb in INTRANSITIVE)
            yield from (Sentence(subject, *rest) for rest in product(TRANSITIVE, self.names))
            yield from (Sentence.reflexive(subject, verb) for verb in TRANSITIVE)

    def _is_withheld(self, sentence: Sentence) -> bool:
        number = self.experiment[0]  # without its letter
        names = self.withheld_names
        if number == "5" and sentence.object in names:
            return True
        if sentence.subject not in names:
            return False
        if not sentence.object:
            return self.experiment.endswith("b")
        repeats_name = sentence.object == sentence.subject
        return sentence.is_reflexive or number == "4" or (repeats_name and number != "1")

    def _scored_sets(self, withheld: list[Sentence]) -> dict[str, list[Sentence]]:
        scored = {"reflexive": [each for each in withheld if each.is_reflexive]}
        if self.experiment.startswith("4"):
            scored["subject-transitive"] = [each for each in withheld if each.object]
        if self.experiment.startswith("5"):
            scored["object"] = [each for each in withheld if each.object in self.withheld_names]
        if self.experiment.endswith("b"):
            scored["subject-intransitive"] = [each for each in withheld if not each.object]
        return scored

    def _with_distractors(
        self, plain: list[Sentence], rng: np.random.Generator
    ) -> tuple[list[Sentence], list[Sentence]]:
        """Add a copy of each sentence with a distractor, and hold out reflexives that have one.

        The held-out distractors have the subject's gender where there is such a name, so that
        agreement cannot decide, and come in both places, which tells the three rules apart.
        """
        places = {"after": [False], "fronted": [True]}.get(self.distractor, [False, True])
        pool, held_out = list(plain), []
        for sentence in plain:
            others = [name for name in self.names if name != sentence.subject]
            others = [others[index] for index in rng.permutation(len(others))]
            if sentence.is_reflexive:
                rival = max(others, key=lambda name: gender_of(name) == gender_of(sentence.subject))
                others.remove(rival)
                held_out += [sentence.near(rival, fronted) for fronted in (False, True)]
            if others and not (sentence.is_reflexive and self.distractor == "ambiguous"):
                pool.append(sentence.near(others[0], places[rng.integers(len(places))]))
        return pool, held_out
