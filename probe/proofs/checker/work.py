"""How much a check may do. A certificate of a few lines can ask for years of it.

Work is counted, not timed, so that the outcome does not depend on the machine's load. It is paid
for before it is done, and the prices are in nanoseconds of a 2 GHz core.
"""

from probe.proofs.weights import Weights

CALL = {"tanh": 1_000_000, "relu": 1_000_000, "gru": 2_000_000, "lstm": 2_000_000}
"""For one step of one layer, however many paths take it."""
VALUE = 25
"""For each ξ's value at each row of a layer's weights, apart from the matrix products."""
SYMBOLS_OF_OVERHEAD = 50
MULTIPLICATION = 0.1
COMPARISON = 3


class TooMuchWork(Exception):
    """The check was given up, so the certificate is neither accepted nor rejected."""


class Work:
    def __init__(self, network: Weights, seconds: float) -> None:
        layers = len(network.layers)
        rows = len(network.layers[0].from_hidden.bias)
        self._left = seconds * 1e9
        self._width = network.width
        self._call = layers * CALL[network.kind]
        self._symbol = layers * rows * (VALUE + 2 * network.units * MULTIPLICATION)

    def of_step(self, paths: int, symbols: int) -> float:
        """From bounds that have so many ξ, to which the step adds one for each value."""
        return self._call + paths * (symbols + self._width + SYMBOLS_OF_OVERHEAD) * self._symbol

    def of_comparing(self, paths: int, regions: int) -> float:
        return paths * regions * self._width * COMPARISON

    def foresee(self, price: float) -> None:
        """Give up now, if work that is sure to come cannot be paid for."""
        if price > self._left:
            raise TooMuchWork

    def pay(self, price: float) -> None:
        self.foresee(price)
        self._left -= price
