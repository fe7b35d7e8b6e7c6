"""Rewriting the user's mathematics as safe LaTeX. Only the commands listed here are accepted."""

import itertools
import re
import unicodedata

from learndyn.figures.symbols import GREEK

SIGNS = {
    **{"times": "×", "cdot": "·", "pm": "±", "mp": "∓", "leq": "≤", "geq": "≥", "neq": "≠"},  # noqa: RUF001
    **{"approx": "≈", "sim": "∼", "simeq": "≃", "propto": "∝", "equiv": "≡", "infty": "∞"},  # noqa: RUF001
    **{"to": "→", "leftarrow": "←", "ll": "≪", "gg": "≫", "partial": "∂", "nabla": "∇", "in": "∈"},
    **{"langle": "⟨", "rangle": "⟩", "sum": "∑", "prod": "∏", "int": "∫", "surd": "√", "ell": "ℓ"},  # noqa: RUF001
    **{"perp": "⊥", "parallel": "∥", "ldots": "…", "cdots": "⋯", "hbar": "ℏ", "top": "⊤"},  # noqa: RUF001
    **{"Rightarrow": "⇒", "leftrightarrow": "↔", "mapsto": "↦", "forall": "∀", "exists": "∃"},
    **{"cap": "∩", "cup": "∪", "subset": "⊂", "otimes": "⊗", "oplus": "⊕", "circ": "∘"},  # noqa: RUF001
    **{"star": "⋆", "ast": "∗", "mid": "∣", "Vert": "‖", "uparrow": "↑", "downarrow": "↓"},  # noqa: RUF001
    **{"lfloor": "⌊", "rfloor": "⌋", "lceil": "⌈", "rceil": "⌉", "Upsilon": "Υ"},  # noqa: RUF001
    **{"vartheta": "ϑ", "varrho": "ϱ", "varsigma": "ς", "varpi": "ϖ"},  # noqa: RUF001
    **GREEK,
}
"""The commands that stand for one character."""
_CHARACTERS = {
    **{sign: f"\\{name}" for name, sign in SIGNS.items()},
    **{"\N{GREEK LUNATE EPSILON SYMBOL}": r"\epsilon", "\N{GREEK PHI SYMBOL}": r"\phi"},
    **{"\N{MICRO SIGN}": r"\mu", "\N{INCREMENT}": r"\Delta", "\N{DOT OPERATOR}": r"\cdot"},
    **{"\N{MINUS SIGN}": "-", "\N{PRIME}": "'", "\N{DOUBLE PRIME}": "''"},
    **{each: rf"\mathbb{{{unicodedata.normalize('NFKC', each)}}}" for each in "ℂℕℙℚℝℤ𝔼"},  # noqa: RUF001
}
_COMBINING = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot", "\u20d7": "vec"}
_SCRIPTS = {"^": "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱᵀᵗ", "_": "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₒₓₕₖₗₘₙₚₛₜᵢⱼᵣ"}
UNICODE_MATH = re.compile(
    f"([A-Za-z{''.join(GREEK.values())}][{''.join(_COMBINING)}]"
    f"|[{_SCRIPTS['^']}]+|[{_SCRIPTS['_']}]+|[{''.join(_CHARACTERS)}])"
)
"""Mathematics that is typed as Unicode: an accented letter, a sub- or superscript, or a sign."""

FONTS = ("mathrm", "mathbf", "mathit", "mathcal", "mathsf", "mathtt", "mathbb", "boldsymbol")
_ACCENTS = ("hat", "bar", "tilde", "dot", "ddot", "vec", "overline", "widehat", "widetilde")
_WITHOUT_ARGUMENTS = {
    *SIGNS,
    *("exp", "log", "ln", "sin", "cos", "tan", "sinh", "cosh", "tanh", "arccos", "arcsin"),
    *("arctan", "lim", "min", "max", "det", "sup", "inf", "arg", "le", "ge", "ne", "rightarrow"),
    *("dots", "prime", "dagger", "vert", "quad", "qquad", "varepsilon", "varphi", *",;:! {}|%"),
}
_DELIMITERS = {
    *"()[]|/.<>",
    *(f"\\{name}" for name in (*"{}|", "langle", "rangle", "vert", "Vert")),
    *(f"\\{name}" for name in ("lfloor", "rfloor", "lceil", "rceil")),
}
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.S)
MAX_DEPTH = 20


def from_unicode(typed: str) -> str:
    """Return the LaTeX for one match of `UNICODE_MATH`."""
    if typed[-1] in _COMBINING:
        return rf"\{_COMBINING[typed[-1]]}{{{_CHARACTERS.get(typed[0], typed[0])}}}"
    for mark, characters in _SCRIPTS.items():
        if typed[0] in characters:
            plain = unicodedata.normalize("NFKC", typed).replace("\N{MINUS SIGN}", "-")
            return f"{mark}{{{plain}}}"
    return _CHARACTERS[typed]


class _Unsupported(Exception):
    """The mathematics is malformed, or has a command that is not listed in this module."""


class _Parser:
    """Reads tokens from the left, and returns their LaTeX with every argument in braces."""

    def __init__(self, math: str) -> None:
        pieces = UNICODE_MATH.split(math)
        pieces[1::2] = map(from_unicode, pieces[1::2])
        self._tokens = [token for piece in pieces for token in _TOKEN.findall(piece)][::-1]
        self._depth = 0

    def _next(self, skip_spaces: bool = True) -> str:
        """Return the next token, which is empty at the end."""
        while skip_spaces and self._tokens[-1:] == [" "]:
            self._tokens.pop()
        return self._tokens.pop() if self._tokens else ""

    def until(self, end: str) -> str:
        """Return the LaTeX up to the token ``end``. A repeated script, x^a^b, becomes x^a{}^b."""
        parts, scripts = [""], set[str]()
        while (token := self._next(skip_spaces=False)) != end:
            if token in ("^", "_", "'"):
                kind = "_" if token == "_" else "^"
                if kind in scripts and not (kind == "^" and parts[-1] == "'"):
                    parts.append("{}")
                    scripts.clear()
                scripts.add(kind)
                parts.append(token if token == "'" else token + self._script())
            else:
                parts.append(self._item(token))
                scripts = scripts if token == " " else set()
        return "".join(parts)

    def _script(self) -> str:
        item = self._item(self._next())
        return item if item.isalnum() or item.startswith("{") else f"{{{item}}}"

    def _argument(self) -> str:
        item = self._item(self._next())
        return item if item.startswith("{") else f"{{{item}}}"

    def _delimiter(self) -> str:
        if (token := self._next()) not in _DELIMITERS:
            raise _Unsupported
        return token + self._separator(token)

    def _separator(self, token: str) -> str:
        """Return the space that keeps a command's name apart from a letter after it."""
        return " " * (token[-1].isalpha() and "".join(self._tokens[-1:]).isalpha())

    def _item(self, token: str) -> str:
        """Return the LaTeX of a character, a group, or a command with its arguments."""
        self._depth += 1
        if token in ("", "\\", *"}^_#&%~$") or self._depth > MAX_DEPTH:
            raise _Unsupported
        if token == "{":
            item = f"{{{self.until('}')}}}"
        elif token.startswith("\\"):
            item = self._command(token[1:])
        else:
            item = token if token.isascii() else rf"\textrm{{{token}}}"
        self._depth -= 1
        return item

    def _command(self, name: str) -> str:
        if name in _WITHOUT_ARGUMENTS:
            return f"\\{name}" + self._separator(name)
        if name in (*_ACCENTS, *FONTS):
            argument = self._argument()
            if name == "mathbb" and not re.fullmatch(r"\{[A-Z ]+\}", argument):
                raise _Unsupported  # LaTeX's font has other signs in the place of other characters
            return f"\\{name}{argument}"
        if name == "frac":
            return rf"\frac{self._argument()}{self._argument()}"
        if name == "sqrt":
            if (token := self._next()) == "[":
                return rf"\sqrt[{{{self.until(']')}}}]{self._argument()}"
            self._tokens.append(token)
            return rf"\sqrt{self._argument()}"
        if name == "left":
            opening, inner = self._delimiter(), self.until(r"\right")
            return rf"\left{opening}{inner}\right{self._delimiter()}"
        if name in ("big", "Big"):
            return f"\\{name}{self._delimiter()}"
        if name == "operatorname":
            return rf"\mathop{{\mathrm{self._argument()}}}\nolimits "
        if name in ("text", "textrm") and self._next() == "{":
            return self._words()
        raise _Unsupported

    def _words(self) -> str:
        r"""Read the argument of \text. Any mathematics within it is set between the words."""
        parts: list[tuple[bool, str]] = []
        while (token := self._next(skip_spaces=False)) != "}":
            if token in ("_", "^") and self._tokens[-1:] == ["{"]:
                parts.append((False, "{}" + token + self._argument()))
            elif len(token) == 1 and token not in "\\{^<>|#&%~$":
                parts.append((True, token.replace("_", r"\_")))
            else:
                parts.append((False, self._item(token)))
        latex = ""
        for is_text, run in itertools.groupby(parts, key=lambda part: part[0]):
            joined = "".join(piece for _, piece in run)
            latex += rf"\textrm{{{joined}}}" if is_text else joined
        return f"{{{latex}}}"


def as_math(math: str) -> str | None:
    """Return the LaTeX for the inside of ``$math$``, or None if it is malformed or unsupported."""
    spaced = re.sub(r"[\s\0-\x1f\x7f]", " ", math[1:-1])
    try:
        return _Parser(spaced).until("")
    except _Unsupported:
        return None
