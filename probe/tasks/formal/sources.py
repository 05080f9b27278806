"""What a language's source names, and what a run keeps of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from probe.automata.moore import Moore
from probe.errors import ProbeError, listing, log
from probe.files import user_path
from probe.formats.cfg import Production, read_grammar, words_of
from probe.formats.machine import holds_a_machine
from probe.tasks.formal.alphabet import checked_tokens
from probe.tasks.formal.catalogue import spelling_of
from probe.tasks.formal.context_free import ContextFree
from probe.tasks.formal.expression import machine_of
from probe.tasks.formal.function import FunctionLanguage

Alphabet = Sequence[str] | None
"""As the user gave it."""


def names_a_grammar(file: str) -> bool:
    return Path(file).suffix.casefold() == ".cfg"


def names_a_language(text: str) -> bool:
    """Whether this is a grammar's file, or a built-in language's name that no file has taken."""
    return names_a_grammar(text) or (bool(spelling_of(text)) and not user_path(text).exists())


def expression_machine(pattern: str, alphabet: Alphabet) -> Moore:
    machine = machine_of(pattern, alphabet)
    tokens = listing(checked_tokens(machine.moves))
    log.info(f"The expression's machine has {len(machine)} states, and reads {tokens}.")
    return machine


def rules_and_tokens(file: str, alphabet: Alphabet) -> tuple[list[Production], Sequence[str]]:
    path = user_path(file)
    if not names_a_grammar(file) and holds_a_machine(path):
        raise ProbeError(f"{path} holds a machine: use `probe train automaton`.")
    if path.suffix == ".py":
        raise ProbeError(f"Name the function too, as in {path}:FUNCTION.")
    rules = read_grammar(path)
    words = checked_tokens(words_of(rules))
    if alphabet and (lacking := [word for word in words if word not in alphabet]):
        raise ProbeError(f"{path} has {listing(lacking)}, which --alphabet lacks.")
    ContextFree(rules, words)  # it refuses what it cannot draw from
    return rules, alphabet or words


def classes_of(function: Any, name: str, alphabet: Alphabet, longest: int | None) -> list[str]:
    if not callable(function) or isinstance(function, type):
        raise ProbeError(f"{name} is not a function from an input to its class.")
    if alphabet is None:
        raise ProbeError(f"Say which tokens {name} reads, as in --alphabet abc.")
    language = FunctionLanguage(function, name, alphabet)
    return language.classes_up_to(longest or language.usual_length)
