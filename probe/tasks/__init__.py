"""What is learned: a file for each task, and the checks on users' own."""

from probe.tasks.automaton import Automaton
from probe.tasks.base import Task
from probe.tasks.data import Data
from probe.tasks.language import Language
from probe.tasks.possessive import Possessive
from probe.tasks.reflexive import Reflexive

TASKS: dict[str, type[Task]] = {
    "possessive": Possessive,
    "reflexive": Reflexive,
    "automaton": Automaton,
    "language": Language,
    "data": Data,
}
