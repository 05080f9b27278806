"""Languages that need a known kind of memory, and networks that are known to follow them."""

import random
import re
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

import probe
from probe.tasks.grammar import Grammar

CLASSES = ["False", "True"]
CLOSING = {"(": ")", "[": "]", "{": "}"}
DRAWS, LONGEST_DRAWN = 30, 16
Accepts = Callable[[str], bool]


@dataclass(frozen=True)
class Known:
    """Each token is one character. `draw(n)` gives a likely member that grows with n."""

    alphabet: str
    accepts: Accepts
    draw: Callable[[int, random.Random], str]
    kind: Literal["finite", "counter", "stack", "unexplained"]
    push: str = ""
    pop: str = ""


def depth(text: str, push: str, pop: str) -> int:
    return max(map(abs, accumulate((each in push) - (each in pop) for each in text)))


def nested(text: str) -> bool:
    text = re.sub(r"\w", "", text)
    while (shorter := re.sub(r"\(\)|\[\]|\{\}", "", text)) != text:
        text = shorter
    return not text


def interleaved(text: str) -> bool:
    return nested(re.sub(r"[][]", "", text)) and nested(re.sub(r"[()]", "", text))


def blocks(pattern: str) -> Accepts:
    """All groups of the pattern must be equally long."""

    def accepts(text: str) -> bool:
        match = re.fullmatch(pattern, text)
        return match is not None and len({len(group) for group in match.groups()}) == 1

    return accepts


def brackets(
    opening: str, filler: str = "", anywhere: bool = False
) -> Callable[[int, random.Random], str]:
    def draw(pairs: int, rng: random.Random) -> str:
        text: list[str] = []
        for bracket in rng.choices(opening, k=pairs):
            place = rng.randint(0, len(text))
            text.insert(rng.randint(place, len(text)) if anywhere else place, CLOSING[bracket])
            text.insert(place, bracket)
        if filler:
            for each in rng.choices(filler, k=rng.randint(0, 4)):
                text.insert(rng.randint(0, len(text)), each)
        return "".join(text)

    return draw


def word(letters: str, length: int, rng: random.Random) -> str:
    return "".join(rng.choices(letters, k=length))


def bounded(opening: str, bound: int) -> Known:
    closing = "".join(map(CLOSING.__getitem__, opening))
    return Known(
        opening + closing,
        lambda t: nested(t) and depth(t, opening, closing) <= bound,
        brackets(opening),
        "finite",
    )


def marked(copy: Callable[[str], str], *facts: str) -> Known:
    return Known(
        "ab#",
        lambda t: t.count("#") == 1 and copy(t.split("#")[0]) == t.split("#")[1],
        lambda n, rng: f"{(w := word('ab', n, rng))}#{copy(w)}",
        *facts,
    )


LANGUAGES = {
    "anbn": Known("ab", blocks("(a+)(b+)"), lambda n, _: "a" * n + "b" * n, "counter", "a", "b"),
    "anbn+1": Known(
        "ab", blocks("(a+)(b+)b"), lambda n, _: "a" * n + "b" * (n + 1), "counter", "a", "b"
    ),
    "anbn, n even": Known(
        "ab", blocks("((?:aa)+)(b+)"), lambda n, _: "a" * n + "b" * n, "counter", "a", "b"
    ),
    "an#an": Known(
        "a#", blocks("(a+)#(a+)"), lambda n, _: f"{'a' * n}#{'a' * n}", "counter", "a", "a"
    ),
    "(ab)n(cd)n": Known(
        "abcd",
        blocks("([ab]+)([cd]+)"),
        lambda n, rng: word("ab", n, rng) + word("cd", n, rng),
        "counter",
        "ab",
        "cd",
    ),
    "dyck-1": Known("()", nested, brackets("("), "counter", "(", ")"),
    "dyck-1, filled": Known("()xy", nested, brackets("(", "xy"), "counter", "(", ")"),
    "any bracket closes any": Known(
        "([)]",
        lambda t: nested(t.replace("[", "(").replace("]", ")")),
        lambda n, rng: "".join(
            rng.choice("([" if b == "(" else ")]") for b in brackets("(")(n, rng)
        ),
        "counter",
        "([",
        ")]",
    ),
    "majority": Known(
        "ab",
        lambda t: t.count("a") > t.count("b"),
        lambda n, rng: word("ab", n + rng.randint(0, n), rng),
        "counter",
        "a",
        "b",
    ),
    "equal numbers": Known(
        "ab",
        lambda t: t.count("a") == t.count("b"),
        lambda n, rng: "".join(rng.sample("ab" * n, 2 * n)),
        "counter",
        "a",
        "b",
    ),
    "dyck-2": Known("([)]", nested, brackets("(["), "stack", "([", ")]"),
    "dyck-3, filled": Known("([{)]}x", nested, brackets("([{", "x"), "stack", "([{", ")]}"),
    "marked reversal": marked(lambda w: w[::-1], "stack", "ab", "ab"),
    "(ab)*": Known("ab", lambda t: not t.replace("ab", ""), lambda n, _: "ab" * n, "finite"),
    "(ab|ba)*": Known(
        "ab",
        lambda t: bool(re.fullmatch("(ab|ba)*", t)),
        lambda n, rng: "".join(rng.choices(["ab", "ba"], k=n)),
        "finite",
    ),
    "dyck-1 to depth 3": bounded("(", 3),
    "dyck-1 to depth 5": bounded("(", 5),
    "dyck-2 to depth 2": bounded("([", 2),
    "dyck-2 to depth 3": bounded("([", 3),
    "anbncn": Known(
        "abc", blocks("(a+)(b+)(c+)"), lambda n, _: "a" * n + "b" * n + "c" * n, "unexplained"
    ),
    "marked copy": marked(lambda w: w, "unexplained"),
    "two counters": Known("([)]", interleaved, brackets("([", anywhere=True), "unexplained"),
}


def at_random(text: str) -> bool:
    return random.Random(text).random() < 0.5


@cache
def _members(name: str) -> dict[int, list[str]]:
    known, rng, by_length = LANGUAGES[name], random.Random(0), defaultdict(list)
    drawn = (known.draw(n, rng) for n in range(1, LONGEST_DRAWN + 1) for _ in range(DRAWS))
    for text in filter(known.accepts, dict.fromkeys(drawn)):
        by_length[len(text)].append(text)
    return by_length


@dataclass(frozen=True)
class KnownLanguage(probe.Task):
    language: str = "anbn"
    longest: int = 14

    @property
    def grammar(self) -> Grammar:
        return Grammar.free(LANGUAGES[self.language].alphabet)

    def build(self, seed: int) -> tuple["KnownLanguage", dict[str, list[probe.Example]]]:
        rng = np.random.default_rng(seed)
        examples = [e for n in range(1, self.longest + 1) for e in self.sample(n, 40, rng)]
        return self, {"train": examples, "dev": examples[::10], "test": examples[5::10]}

    def answer(self, tokens: tuple[str, ...]) -> tuple[str]:
        return (str(LANGUAGES[self.language].accepts("".join(tokens))),)

    def sample(self, complexity: int, count: int, rng: np.random.Generator) -> list[probe.Example]:
        members = rng.permutation(_members(self.language)[complexity])[: count // 2].tolist()
        others = rng.choice(list(LANGUAGES[self.language].alphabet), (count // 2, complexity))
        return [self.example(tokens) for tokens in [*members, *others.tolist()]]


class Deciding(nn.Module):
    """A function in a network's clothes: it answers, and has no state to show."""

    def __init__(self, alphabet: str, accepts: Accepts) -> None:
        super().__init__()
        self.alphabet, self.accepts = alphabet, accepts
        self.margin = nn.Parameter(torch.tensor(8.0))

    def forward(self, ids: Tensor) -> Tensor:
        texts = ("".join(self.alphabet[index] for index in row) for row in ids.tolist())
        return self.margin * torch.eye(2)[[int(self.accepts(text)) for text in texts]]


def with_slips(accepts: Accepts, share: float, salt: int = 0) -> Accepts:
    """Wrong on that share of all inputs of over six tokens."""
    return lambda t: accepts(t) != (len(t) > 6 and zlib.crc32(t.encode(), salt) < share * 2**32)


def giving_out(known: Known, deepest: int) -> Accepts:
    """Rejects all that is deeper. What a mark follows is as deep as it is long."""
    if known.push == known.pop:
        return lambda text: known.accepts(text) and text.index("#") <= deepest
    return lambda text: known.accepts(text) and depth(text, known.push, known.pop) <= deepest


def answering(
    language: str, accepts: Accepts | None = None, longest: int = 14, **keywords: int
) -> probe.Run:
    """A run on that language that answers by `accepts`, or else without fault."""
    known = LANGUAGES[language]
    model = Deciding(known.alphabet, accepts or known.accepts)
    task = KnownLanguage(language, longest)
    return probe.wrap(
        model, task, inputs=list(known.alphabet), classes=CLASSES, save=False, **keywords
    )


class CountingLstm(nn.Module):
    """Decides Dyck-1 by the count in cell 0. Cell 1 latches an early close.

    Cell 2 counts as well, and nothing reads it. The other cells hold noise.
    """

    def __init__(self, hidden: int = 8, seed: int = 0) -> None:
        super().__init__()
        self.lstm, self.readout = nn.LSTM(2, hidden, batch_first=True), nn.Linear(hidden, 2)
        self.requires_grad_(False)
        for weight in self.parameters():
            weight.zero_()
        from_input = self.lstm.weight_ih_l0.view(4, hidden, 2)  # the gates are i, f, g, o
        from_hidden = self.lstm.weight_hh_l0.view(4, hidden, hidden)
        from_input.normal_(generator=torch.Generator().manual_seed(seed))
        from_input[:, :3] = 30
        from_input[2, [0, 2], 1] = -30
        from_input[0, 1, 0] = -30
        from_hidden[0, 1, 0] = -80
        self.readout.weight[1, :2] = torch.tensor([-20, -60])
        self.readout.bias[1] = 8

    def forward(self, ids: Tensor) -> Tensor:
        return self.readout(self.lstm(torch.eye(2)[ids])[0][:, -1])
