"""The sentences of the reflexive task, with their logical forms."""

from dataclasses import dataclass, replace
from typing import Self

from probe.tasks.base import Example, Tokens

FEMALE = (
    *("alice", "claire", "eliza", "grace", "isla", "katherine", "margaret", "neha", "patricia"),
    *("rachael", "tracy", "ursula", "winnifred", "yvette", "zelda"),
)
MALE = (
    *("bob", "daniel", "francis", "henry", "john", "lewis", "oswald", "quinn", "samuel"),
    *("victor", "xerxes"),
)
INTRANSITIVE = ("walks", "sleeps", "eats", "runs", "sings", "dances", "flies", "slumbers")
TRANSITIVE = ("sees", "meets", "likes", "dislikes", "throws", "notices", "knows")
REFLEXIVES = {"female": "herself", "male": "himself"}

OBJECT_STEP = 4
"""Where the object stands in `verb ( subject , object )`."""


def gender_of(name: str) -> str:
    return "female" if name in FEMALE else "male"


@dataclass(frozen=True)
class Sentence:
    subject: str
    verb: str
    object: str = ""
    distractor: str = ""
    fronted: bool = False

    @classmethod
    def reflexive(cls, subject: str, verb: str) -> Self:
        return cls(subject, verb, REFLEXIVES[gender_of(subject)])

    @classmethod
    def parse(cls, tokens: Tokens) -> Self | None:
        match tokens:
            case ("near", distractor, subject, verb, *rest):
                sentence = cls(subject, verb, " ".join(rest), distractor, fronted=True)
            case (subject, "near", distractor, verb, *rest):
                sentence = cls(subject, verb, " ".join(rest), distractor)
            case (subject, verb, *rest):
                sentence = cls(subject, verb, " ".join(rest))
            case _:
                return None
        return sentence if sentence.is_grammatical else None

    @property
    def is_grammatical(self) -> bool:
        names = FEMALE + MALE
        if self.subject not in names or self.distractor not in ("", *names):
            return False
        if self.verb in INTRANSITIVE:
            return not self.object
        objects = (*names, REFLEXIVES[gender_of(self.subject)])
        return self.verb in TRANSITIVE and self.object in objects

    def near(self, distractor: str, fronted: bool) -> Self:
        return replace(self, distractor=distractor, fronted=fronted)

    @property
    def is_reflexive(self) -> bool:
        return self.object in REFLEXIVES.values()

    @property
    def subject_position(self) -> int:
        return 2 if self.fronted else 0

    @property
    def tokens(self) -> Tokens:
        phrase = ("near", self.distractor) if self.distractor else ()
        subject = (*phrase, self.subject) if self.fronted else (self.subject, *phrase)
        return (*subject, self.verb, self.object) if self.object else (*subject, self.verb)

    @property
    def example(self) -> Example:
        predicate = "fly" if self.verb == "flies" else self.verb.removesuffix("s")
        second = (",", self.subject if self.is_reflexive else self.object) if self.object else ()
        return Example(self.tokens, (predicate, "(", self.subject, *second, ")"))

    @property
    def rules(self) -> tuple[str, str, str]:
        """The antecedent if it is the subject, the first name, or the nearest name."""
        other = self.distractor or self.subject
        first, nearest = (other, self.subject) if self.fronted else (self.subject, other)
        return self.subject, first, nearest

    @staticmethod
    def written_object(output: Tokens) -> str:
        return output[OBJECT_STEP] if len(output) > OBJECT_STEP else ""
