"""Networks whose algorithm is known, to test an analysis on.

>>> task = testing.random_machine(states=4, words=3, seed=0)
>>> run = testing.network(task, strategy=testing.last_words(task, 2), cell="gru", layers=2)
"""

from probe.testing.faults import Clock, Leak, Trigger
from probe.testing.machines import machine, random_machine
from probe.testing.networks import network
from probe.testing.strategies import (
    bag_of_words,
    constant,
    first_words,
    last_words,
    merged_classes,
    using,
)

__all__ = [
    "Clock",
    "Leak",
    "Trigger",
    "bag_of_words",
    "constant",
    "first_words",
    "last_words",
    "machine",
    "merged_classes",
    "network",
    "random_machine",
    "using",
]
