"""Users' text and numbers for LaTeX. Only mathematics from a fixed vocabulary passes as it is."""

import re
import unicodedata

from learndyn.text.escaping import MATH
from learndyn.text.rounding import round_number
from learndyn.text.symbols import GREEK

SIGNS = {
    **{"times": "×", "cdot": "·", "pm": "±", "mp": "∓", "leq": "≤", "geq": "≥", "neq": "≠"},  # noqa: RUF001
    **{"approx": "≈", "sim": "∼", "simeq": "≃", "propto": "∝", "equiv": "≡", "infty": "∞"},  # noqa: RUF001
    **{"to": "→", "leftarrow": "←", "ll": "≪", "gg": "≫", "partial": "∂", "nabla": "∇", "in": "∈"},
    **{"langle": "⟨", "rangle": "⟩", "sum": "∑", "prod": "∏", "int": "∫", "surd": "√", "ell": "ℓ"},  # noqa: RUF001
    **{"perp": "⊥", "parallel": "∥", "ldots": "…"},
    **GREEK,
}
"""The commands that stand for one character."""
ACCENTS = ["hat", "bar", "tilde", "dot", "ddot", "vec", "overline", "widehat", "widetilde"]
FONTS = ["mathrm", "mathbf", "mathit", "mathcal", "mathsf", "mathtt"]
OTHERS = [
    "frac",
    "sqrt",
    "left",
    "right",
    "exp",
    "log",
    "ln",
    "sin",
    "cos",
    "tan",
    "sinh",
    "cosh",
    "tanh",
    "arccos",
    "arcsin",
    "arctan",
    "lim",
    "min",
    "max",
    "det",
    "sup",
    "inf",
    "arg",
    "le",
    "ge",
    "ne",
    "rightarrow",
    "Rightarrow",
    "leftrightarrow",
    "mapsto",
    "cdots",
    "dots",
    "prime",
    "star",
    "ast",
    "circ",
    "otimes",
    "oplus",
    "top",
    "dagger",
    "mid",
    "vert",
    "Vert",
    "quad",
    "qquad",
    "varepsilon",
    "vartheta",
    "varphi",
    "varrho",
    "hbar",
    "cap",
    "cup",
    "subset",
    "forall",
    "exists",
    "big",
    "Big",
]
ALIASES = {"text": "textrm", "operatorname": "mathrm", "mathbb": "mathbf", "boldsymbol": "mathbf"}
"""Commands that need a package, and what plain LaTeX has for them."""
ARGUMENTS = {"frac": 2, "sqrt": 1, **dict.fromkeys([*ACCENTS, *FONTS, *ALIASES], 1)}
COMMANDS = {*SIGNS, *ACCENTS, *FONTS, *OTHERS, *ALIASES, *",;:! {}|%"}

IN_TEXT = {
    **{character: f"\\{character}" for character in "%&#_${}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{character: rf"\ensuremath{{{character}}}" for character in "<>|"},
    **{sign: rf"\ensuremath{{\{name}}}" for name, sign in SIGNS.items()},
    "\N{PRIME}": r"\ensuremath{'}",
    **{"\N{MINUS SIGN}": r"\ensuremath{-}", "\N{NO-BREAK SPACE}": "~", '"': "''", "`": "{`}"},
}
_IN_MATH = {sign: f"\\{name} " for name, sign in SIGNS.items()} | {"\N{MINUS SIGN}": "-"}
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.S)


def _is_sound(tokens: list[str]) -> bool:
    """Tell whether math holds only known commands, each with its arguments, in whole groups."""
    depth, tokens = 0, [token for token in tokens if token != " "]
    for i, token in enumerate(tokens):
        depth += (token == "{") - (token == "}")
        command = token[1:] if token[0] == "\\" else None
        if depth < 0 or token in "#&%~" or not token.isascii() or command not in (None, *COMMANDS):
            return False
        following = tokens[i + 1] if i + 1 < len(tokens) else "}"
        if (token in "^_" or command in ARGUMENTS) and following in "}^_":
            return False  # which also rules out ^^, by which TeX spells any character
    return depth == 0 and tokens.count(r"\left") == tokens.count(r"\right")


def sound_math(math_: str) -> str | None:
    """Return the inside of ``$math$`` for plain LaTeX, or None if it is to stay text."""
    tokens = _TOKEN.findall("".join(_IN_MATH.get(each, each) for each in math_[1:-1]))
    if not _is_sound(tokens):
        return None
    return "".join(
        f"\\{ALIASES[t[1:]]}" if t[0] == "\\" and t[1:] in ALIASES else t for t in tokens
    )


def as_latex(text: str) -> str:
    """Return one line in which only known mathematics acts."""
    parts = MATH.split(unicodedata.normalize("NFC", " ".join(text.split(" ")).replace("\n", " ")))
    return "".join(
        rf"\ensuremath{{{inner}}}"
        if i % 2 and (inner := sound_math(part))
        else "".join(IN_TEXT.get(each, each) for each in part.replace(r"\$", "$"))
        for i, part in enumerate(parts)
    )


def as_plain(text: str) -> str:
    """Return text whose math is spelt in Unicode, for a page that cannot set it."""

    def spelt(found: re.Match[str]) -> str:
        inner = re.sub(rf"\\(?:{'|'.join(FONTS)})\{{([^{{}}]*)\}}", r"\1", found[0][1:-1])
        inner = re.sub(r"\\([A-Za-z]+)", lambda m: SIGNS.get(m[1], m[1]), inner)
        inner = re.sub(r"\{(\w+)\}", r"\1", re.sub(r"\\[,;:! ]", " ", inner))
        return inner.replace("{", "(").replace("}", ")")

    return MATH.sub(spelt, text)


def rounded(value: float, stderr: float | None, digits: int, error: float | None = None) -> str:
    """Return a number as math. A zero that is known only to within ``error`` shows that bound."""
    if value == 0 and stderr is None and error:
        stderr, digits = error, 1
    text, spread, power = round_number(value, stderr, digits)
    text += "" if spread is None else rf" \pm {spread}"
    if power:
        text = rf"{text if spread is None else f'({text})'} \times 10^{{{power}}}"
    return rf"\ensuremath{{{text}}}"
