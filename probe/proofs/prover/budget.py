"""Work is counted, not timed, so that the outcome does not depend on the machine's load.

The prices are in nanoseconds of a 2 GHz core.
"""

from probe.proofs.weights import Weights

CALL = {"tanh": 200_000, "relu": 200_000, "gru": 550_000, "lstm": 800_000}
"""For one step of one layer, however many sets take it."""
VALUE = {"tanh": 5, "relu": 5, "gru": 8, "lstm": 8}
"""For each generator's value at each gate, apart from the matrix product."""
MULTIPLICATION = 0.05
GENERATORS_OF_OVERHEAD = 30
COMPARISON = 2
JOIN = 100_000


class Spent(Exception):
    """The budget has run out."""


class Budget:
    def __init__(self, network: Weights, seconds: float) -> None:
        layers = len(network.layers)
        gates = len(network.layers[0].from_hidden.bias)
        products = (2 * layers - 1) * network.units * MULTIPLICATION
        self._left = seconds * 1e9
        self._call = layers * CALL[network.kind]
        self._generator = gates * (layers * VALUE[network.kind] + products)
        self._width = network.width

    def affords(self, sets: int, generators: int) -> bool:
        return self._of_step(sets, generators) <= self._left

    def step(self, sets: int, generators: int) -> None:
        self._pay(self._of_step(sets, generators))

    def compare(self, sets: int, regions: int) -> None:
        self._pay(JOIN + sets * regions * self._width * COMPARISON)

    def join(self, sets: int, regions: int) -> None:
        self._pay(sets * (JOIN + 2 * regions * self._width * COMPARISON))

    def _of_step(self, sets: int, generators: int) -> float:
        return self._call + sets * (generators + GENERATORS_OF_OVERHEAD) * self._generator

    def _pay(self, price: float) -> None:
        self._left -= price
        if self._left < 0:
            raise Spent
