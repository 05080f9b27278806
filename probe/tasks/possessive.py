"""Paperno's (2022) possessives: "Ann's child's friend" and "the friend of the child of Ann"."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, product
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from probe.automata.moore import Moore, TooManyStates
from probe.errors import ProbeError
from probe.formats.limits import MAX_EXAMPLES
from probe.settings import option
from probe.tasks.base import Example, Splits, Task, Tokens, Variables
from probe.tasks.chance import one_of, shuffled, split_generator
from probe.tasks.curricula import CURRICULA
from probe.tasks.grammar import ANSWER, Grammar, spell
from probe.tasks.universe import Composition, Universe, compose

DEV_SHARE_OF_HELD_OUT = 0.55
MAX_MACHINE_STATES = 50_000


class Interpretation(NamedTuple):
    """What a reader who goes through the phrase in order has to remember."""

    waiting: Composition
    """The relations heard before the name that are still to be applied."""
    person: int | None

    @property
    def referent(self) -> int | None:
        return None if self.person is None else self.waiting[self.person]


@dataclass(frozen=True)
class Possessive(Task):
    """Say whom a possessive phrase refers to (Paperno 2022)."""

    name: ClassVar = "possessive"
    answers_are_names: ClassVar = True
    citation: ClassVar = (
        "Paperno, D. (2022). On learning interpreted languages with recurrent models. "
        "Computational Linguistics, 48(2), 471–482."
    )
    defaults: ClassVar = {"recipe": "paper"}

    branching: str = option("left", "Which way phrases branch.", choices=("left", "right", "mixed"))
    complexity: int = option(3, "Most content words in a phrase.", minimum=1, maximum=500)
    curriculum: str = option("gentle", "How fast longer phrases come in.", choices=CURRICULA)
    people: int = option(4, "People in the universe; an even number.", minimum=2, maximum=100)
    relations: int = option(4, "How many of parent, friend, enemy, child.", minimum=1, maximum=4)
    reverse: bool = option(False, "Present each phrase backwards.")
    share: float = option(0.8, "Share of the top complexity that trains.", minimum=0, maximum=1)
    train_up_to: int | None = option(
        None, "Train on all up to this complexity and hold out every longer phrase.", minimum=1
    )
    split_seed: int | None = option(None, "Seed of the split, if not the run's.", minimum=0)
    universe: Universe | None = field(default=None, repr=False)
    curriculum_counts: str = option(
        "words",
        "How the curriculum measures a phrase: by its words but `the`, or by all its tokens.",
        choices=("words", "tokens"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.people % 2:
            raise ProbeError(f"people must be even, as friends come in pairs, not {self.people}.")
        if self.train_up_to is not None and self.train_up_to >= self.complexity:
            raise ProbeError(
                f"train_up_to ({self.train_up_to}) must be below complexity ({self.complexity}), "
                "or no length is left to test on."
            )
        if sum(self.people * self.relations**n for n in range(self.complexity)) > MAX_EXAMPLES:
            raise ProbeError(
                f"Complexity {self.complexity} makes more than {MAX_EXAMPLES:,} phrases, the "
                "limit. Train at a lower one; `probe evaluate --complexity` tests at any."
            )

    def build(self, seed: int) -> tuple[Self, Splits]:
        drawn = Universe.draw(self.people, self.relations, np.random.default_rng([seed, 0]))
        task = replace(self, universe=self.universe or drawn)
        rng = split_generator(seed if self.split_seed is None else self.split_seed)
        levels = [task._all(complexity, rng) for complexity in range(1, self.complexity + 1)]
        # The lower complexities train whole, and the top ones are shared out.
        whole = self.train_up_to or self.complexity - 1
        share = 0 if self.train_up_to else self.share
        top = shuffled([example for level in levels[whole:] for example in level], rng)
        train_end = int(len(top) * share)
        dev_end = int(len(top) * (share + (1 - share) * DEV_SHARE_OF_HELD_OUT))
        train = [example for level in levels[:whole] for example in level] + top[:train_end]
        return task, {"train": train, "dev": top[train_end:dev_end], "test": top[dev_end:]}

    @property
    def label(self) -> str:
        return f"{self.branching}-c{self.complexity}"

    @cached_property
    def grammar(self) -> Grammar:
        relations = self._world.relations
        of = [self._move("the", r, "of") for r in relations if self.branching != "left"]
        genitive = [self._move("'s", r) for r in relations if self.branching != "right"]
        before, after = (genitive, of) if self.reverse else (of, genitive)
        start = dict.fromkeys(before, 0) | dict.fromkeys(self._world.names, 1)
        return Grammar([start, dict.fromkeys(after, 1)], [None, ANSWER])

    @cached_property
    def machine(self) -> Moore | None:
        def successors(so_far: Interpretation) -> dict[str, Interpretation]:
            before_name, after_name = self.grammar.transitions
            moves = before_name if so_far.person is None else after_name
            return {move: self._read(move.split(), so_far) for move in moves}

        try:
            machine = Moore.explore(self._read([]), successors, self._referent, MAX_MACHINE_STATES)
        except TooManyStates:
            return None
        return machine.minimised()

    def admits(self, complexity: int, epoch: int) -> bool:
        length = 2 * complexity - 1  # with an 's or an of for each relation
        if self.curriculum_counts == "tokens" and self.branching == "right":
            length += complexity - 1
        return CURRICULA[self.curriculum](length, epoch)

    def admitted(self, examples: Sequence[Example], epoch: int) -> list[Example]:
        by_complexity = super().admitted(examples, epoch)
        if self.curriculum_counts == "words":
            return by_complexity
        # Mixed phrases of one complexity differ in length.
        is_short_enough = CURRICULA[self.curriculum]
        return [each for each in by_complexity if is_short_enough(len(each.input), epoch)]

    def complexity_of(self, tokens: Tokens) -> int:
        return sum(token not in ("'s", "the", "of") for token in tokens)

    def answer(self, tokens: Tokens) -> Tokens:
        referent = self.grammar.parse(tokens) and self._referent(self._read(tokens))
        return (referent,) if referent else ()

    def sample(self, complexity: int, count: int, rng: np.random.Generator) -> list[Example]:
        if self.people * self.relations ** (complexity - 1) <= count:
            return self._all(complexity, rng)
        names, relations = self._world.names, list(self._world.relations)
        meanings: dict[Tokens, None] = {}
        while len(meanings) < count:
            chain = [relations[at] for at in rng.integers(len(relations), size=complexity - 1)]
            meanings[one_of(names, rng), *chain] = None
        return [self._phrase(meaning, rng) for meaning in meanings]

    def variables(self, tokens: Tokens) -> Variables:
        # Following everyone as if theirs were the name gives the function composed so far.
        world = self._world
        actual = self._read([])
        supposed = [actual] * self.people
        referents, functions = [], []
        for token in tokens:
            actual = self._read([token], actual)
            words = world.names if token in world.names else [token] * self.people
            supposed = [self._read([w], each) for w, each in zip(words, supposed, strict=True)]
            function = tuple(each.referent for each in supposed if each.referent is not None)
            referents.append(self._referent(actual) or "")
            functions.append(world.describe(function or actual.waiting))
        depths = accumulate(self.complexity_of((token,)) for token in tokens)
        own = {"referent": referents, "function": functions, "depth": list(map(str, depths))}
        return own | super().variables(tokens)

    @property
    def state_variable(self) -> str:
        name_comes_last = self.branching == ("left" if self.reverse else "right")
        return "function" if name_comes_last else "referent"

    def alternatives(self, tokens: Tokens, position: int) -> Sequence[str]:
        word = tokens[position]
        kinds = (self._world.names, self._world.relations)
        return [other for kind in kinds if word in kind for other in kind if other != word]

    def facts(self) -> dict[str, Any]:
        return {"group_size": self._world.group_size()}

    @property
    def _world(self) -> Universe:
        if self.universe is None:
            raise ProbeError("This task has no universe yet. Use the `task` of a trained run.")
        return self.universe

    def _move(self, *words: str) -> str:
        return " ".join(reversed(words) if self.reverse else words)

    def _all(self, complexity: int, rng: np.random.Generator) -> list[Example]:
        meanings = product(self._world.names, *[self._world.relations] * (complexity - 1))
        return [self._phrase(meaning, rng) for meaning in meanings]

    def _phrase(self, meaning: Sequence[str], rng: np.random.Generator) -> Example:
        """Put a name and its relations, innermost first, in words. 's binds tighter than of."""
        name, *chain = meaning
        if self.branching == "mixed":
            genitives = int(rng.integers(len(chain) + 1))
        else:
            genitives = len(chain) if self.branching == "left" else 0
        outer = [f"the {relation} of" for relation in reversed(chain[genitives:])]
        tokens = spell([*outer, name, *(f"'s {relation}" for relation in chain[:genitives])])
        return self.example(tokens[::-1] if self.reverse else tokens)

    def _read(self, tokens: Iterable[str], so_far: Interpretation | None = None) -> Interpretation:
        world = self._world
        waiting, person = so_far or Interpretation(world.identity, None)
        for token in tokens:
            relation = world.relations.get(token)
            if relation and person is None:
                waiting = compose(waiting, relation)
            elif relation and person is not None:
                person = relation[person]
            elif token in world.names:
                person = world.names.index(token)
                if self.reverse or self.branching == "right":  # nothing later binds tighter
                    waiting, person = world.identity, waiting[person]
        return Interpretation(waiting, person)

    def _referent(self, so_far: Interpretation) -> str | None:
        return None if so_far.referent is None else self._world.names[so_far.referent]
