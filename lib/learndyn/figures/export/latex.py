"""Converting the user's text and numbers to LaTeX."""

import re
import unicodedata

from learndyn.figures.export.latex_math import FONTS, SIGNS, UNICODE_MATH, as_math, from_unicode
from learndyn.figures.export.rounding import round_number
from learndyn.figures.symbols import MATH

IN_TEXT = {
    **{character: f"\\{character}" for character in "%&#_${}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{character: rf"\ensuremath{{{character}}}" for character in "<>|"},
    **{"\N{NO-BREAK SPACE}": "~", '"': "''", "`": "{`}"},
    **dict.fromkeys("\N{THIN SPACE}\N{HAIR SPACE}\N{NARROW NO-BREAK SPACE}", r"\,"),
}


def _escaped(character: str) -> str:
    """Return a character for LaTeX text. Unusual spaces become plain; invisible ones vanish."""
    by_category = {"Zs": " ", "Zl": " ", "Zp": " ", "Cc": " ", "Cf": ""}
    return IN_TEXT.get(character) or by_category.get(unicodedata.category(character), character)


def _as_text(text: str) -> str:
    pieces = UNICODE_MATH.split(text.replace(r"\$", "$"))
    return "".join(
        rf"\ensuremath{{{from_unicode(piece)}}}" if i % 2 else "".join(map(_escaped, piece))
        for i, piece in enumerate(pieces)
    )


def as_latex(text: str) -> str:
    r"""Return text as one line of LaTeX, with everything escaped but supported ``$math$``.

    Each non-ASCII character is wrapped in the macro ``\learndynchar``, as pdfLaTeX may lack it.
    """
    parts = MATH.split(unicodedata.normalize("NFC", text.replace("\n", " ")))
    latex = "".join(
        rf"\ensuremath{{{inner}}}" if i % 2 and (inner := as_math(part)) else _as_text(part)
        for i, part in enumerate(parts)
    )
    return re.sub(r"[^\0-\x7f]", lambda c: rf"\learndynchar{{{c[0]}}}{{{ord(c[0]):04X}}}", latex)


def as_plain(text: str) -> str:
    """Return text with its math written in Unicode, for a page that cannot typeset it."""

    def spelt(found: re.Match[str]) -> str:
        inner = re.sub(rf"\\(?:{'|'.join(FONTS)})\{{([^{{}}]*)\}}", r"\1", found[0][1:-1])
        inner = re.sub(r"\\([A-Za-z]+)", lambda m: SIGNS.get(m[1], m[1]), inner)
        inner = re.sub(r"\{(\w+)\}", r"\1", re.sub(r"\\[,;:! ]", " ", inner))
        return inner.replace("{", "(").replace("}", ")")

    return MATH.sub(spelt, text)


def rounded(value: float, stderr: float | None, digits: int, error: float | None = None) -> str:
    """Return a number, rounded by `round_number`, as LaTeX math with any standard error.

    A value of 0 with a numerical ``error``, but no standard error, is written as 0 +- error.
    """
    if value == 0 and stderr is None and error:
        stderr, digits, error = error, 1, None
    text, spread, power = round_number(value, stderr, digits, error)
    text += "" if spread is None else rf" \pm {spread}"
    if power:
        text = rf"{text if spread is None else f'({text})'} \times 10^{{{power}}}"
    return rf"\ensuremath{{{text}}}"


def bare(value: float, stderr: float | None, digits: int, error: float | None) -> tuple[str, str]:
    """Return a rounded value and its standard error (or "") as text such as ``1.23e-7``."""
    text, spread, power = round_number(value, stderr, digits, error)
    exponent = f"e{power}" if power else ""
    return text + exponent, "" if spread is None else spread + exponent
