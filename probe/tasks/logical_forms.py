"""What is wrong with the logical form that was written for a sentence of the reflexive task."""

from probe.tasks.offers import Mistake, Tokens
from probe.tasks.sentences import FEMALE, MALE, Sentence, gender_of

SUBJECT_STEP = 2
PUNCTUATION = ("(", ",", ")")
ONE_ARGUMENT = ["predicate", "(", "name", ")"]


def mistake(sentence: Sentence, output: Tokens) -> Mistake:
    target = sentence.example.target
    shape, right_shape = _shape(output), _shape(target)
    if shape != right_shape:
        stops_early = shape in (right_shape[: len(shape)], ONE_ARGUMENT)
        return Mistake("too short" if stops_early else "wrong structure")
    wrong = [step for step, word in enumerate(target) if step > 0 and output[step] != word]
    if not wrong:
        return Mistake("wrong predicate")
    kind = "wrong name" if output[0] == target[0] else "wrong predicate and name"
    return Mistake(kind, " and ".join(_whose(sentence, step, output[step]) for step in wrong))


def _shape(form: Tokens) -> list[str]:
    return list(map(_part_of_form, form))


def _part_of_form(word: str) -> str:
    if word in PUNCTUATION:
        return word
    return "name" if word in FEMALE + MALE else "predicate"


def _whose(sentence: Sentence, step: int, written: str) -> str:
    target = sentence.example.target
    if step == SUBJECT_STEP:
        place = "the subject"
    else:
        place = "the reflexive" if sentence.is_reflexive else "the object"
    if written == sentence.subject:
        return f"the subject's name for {place}"
    if written == sentence.object:
        return f"the object's name for {place}"
    if written == sentence.distractor:
        return f"the distractor's name for {place}"
    gender = "the same" if gender_of(written) == gender_of(target[step]) else "the other"
    return f"an unmentioned name of {gender} gender for {place}"
