"""The regular languages that are built in."""

from probe.tasks.formal.regular import Regular, label

MODULUS = 5


def parity() -> Regular:
    return Regular.of("01", True, lambda even, token: even != (token == "1"), label)


def even_pairs() -> Regular:
    """The pairs `a b` and `b a` are even in number just if the input ends as it begins."""

    def step(ends: str, token: str) -> str:
        return (ends[:1] or token) + token

    return Regular.of("ab", "", step, lambda ends: label(ends[:1] == ends[-1:]))


def cycle_navigation() -> Regular:
    steps = {"left": -1, "stay": 0, "right": 1}
    return Regular.of(list(steps), 0, lambda place, token: (place + steps[token]) % MODULUS, str)
