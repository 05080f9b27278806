"""Any text as LaTeX's source, which every engine can set without a package."""

import unicodedata

from probe.reporting.table_layout import CONTINUED
from probe.reporting.text_widths import in_computer_modern

LIGATURES = ("--", "''", "``", "!`", "?`", ",,")
COMMANDS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "\N{NO-BREAK SPACE}": "~",
    "−": "$-$",
    "–": "--",
    "—": "---",
    "×": r"$\times$",
    "±": r"$\pm$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "·": r"$\cdot$",
    "→": r"$\rightarrow$",
    CONTINUED: r"$\hookleftarrow$",
    "²": "$^2$",
    "κ": r"$\kappa$",
    "…": r"\dots{}",
    "“": "``",
    "”": "''",
    "‘": "`",
    "’": "'",
}
LETTERS = {
    **{"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE"},
    **{"ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ı": "i"},
}
ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING BREVE}": "u",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "H",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING DOT BELOW}": "d",
    "\N{COMBINING CEDILLA}": "c",
}
GREEK = "αβγδεζηθιλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
"""Those that mathematics has a command for."""


def escaped(text: str) -> str:
    source = ""
    for character in unicodedata.normalize("NFC", text):
        if _is_settable(character):
            piece = COMMANDS.get(character, character)
        else:
            shown = character if character.isprintable() else ""
            stand_in = _composed(character) or _code_point(character)
            piece = rf"\ifdefined\Umathcode {shown}\else{stand_in}\fi{{}}"
        source += "{}" + piece if source[-1:] + piece[0] in LIGATURES else piece
    return source


def width_of(text: str) -> float:
    if text.isascii() and text.isprintable():
        return in_computer_modern(text)
    shown = (each if _is_settable(each) or _composed(each) else _code_point(each) for each in text)
    return in_computer_modern("".join(shown))


def _is_settable(character: str) -> bool:
    """pdfLaTeX stops at a character that it has no font for; XeLaTeX and LuaLaTeX do not."""
    is_latin = character <= "ÿ" and unicodedata.normalize("NFD", character)[0].isascii()
    return character in COMMANDS or (is_latin and character.isprintable())


def _composed(character: str) -> str | None:
    """A letter that pdfLaTeX can make from its own fonts."""
    if character in LETTERS:
        return rf"\{LETTERS[character]}{{}}"
    if character in GREEK:
        name = unicodedata.name(character).split()[-1].replace("LAMDA", "LAMBDA")
        return rf"$\{name.lower() if character.islower() else name.capitalize()}$"
    decomposed = unicodedata.normalize("NFD", character)
    base, mark = decomposed[0], decomposed[1:]
    if base.isascii() and base.isalpha() and mark in ACCENTS:
        return rf"\{ACCENTS[mark]}{{{base}}}"
    return None


def _code_point(character: str) -> str:
    return f"(U+{ord(character):04X})"
