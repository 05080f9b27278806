"""Cut a label into its parts, leaving whole what stands in brackets."""

import html
import re

LINE_BREAK = r"\\(?!lambda)[nlr]|\n"
ESCAPE = re.compile(r"\\([\\|{}<> ])")
ENTITY = re.compile(r"&#?\w+;")
BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|⟨[^⟨⟩]*⟩|(?<![^\s,])<\w[^<>]*\w>")
BRACKETS_AS_INPUTS = re.compile(r".\s*[,/|].*|.*[,|]\s+.", re.DOTALL)
"""As in `(, )` or `(/push, )/pop`, where nothing is enclosed."""


def lines_of(label: str) -> list[str]:
    return [line for line in re.split(LINE_BREAK, label) if line.strip()]


def cut_at(text: str, separator: str) -> list[str]:
    """`text` cut at each `separator` that is neither in brackets nor escaped."""
    places = [found.start() for found in re.finditer(re.escape(separator), _masked(text))]
    starts = [0, *(place + len(separator) for place in places)]
    return [text[start:end] for start, end in zip(starts, [*places, len(text)], strict=True)]


def items(text: str, separator: str = ",") -> list[str]:
    """The members of a list. Where one would be empty, the separator is itself part of a name."""
    found = cut_at(text, separator)
    return found if all(item.strip() for item in found) else [text]


def unescaped(text: str) -> str:
    """Without DOT's escapes, HTML's entities and stray spaces."""
    text = ESCAPE.sub(r"\1", text)
    text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(text.split())


def _masked(text: str) -> str:
    """Of the same length, with what is bracketed or escaped blanked out, from the inside out."""
    masked, before = re.sub(r"\\[\\|]", "__", text), None
    while masked != before:
        before, masked = masked, BRACKETED.sub(_blanked, masked)
    return masked


def _blanked(group: re.Match[str]) -> str:
    return group[0] if BRACKETS_AS_INPUTS.fullmatch(group[0]) else "_" * len(group[0])
