"""A formula's derivative in its first variable, as lines of Python for numba to compile."""

import ast

from learndyn.models.functions.formula import Formula

OF_ONE = {
    "math.exp": "{f}",
    "math.log": "1/{a}",
    "math.sqrt": "0.5/{f}",
    "math.sin": "math.cos({a})",
    "math.cos": "-math.sin({a})",
    "math.tanh": "(1 - {f}*{f})",
    "math.erf": "2/math.sqrt(math.pi)*math.exp(-{a}*{a})",
    "abs": "numpy.sign({a})",
    "numpy.sign": "0.0",
}
"""The derivative of f(a) in a."""
OF_TWO: dict[type, tuple[str, str]] = {
    ast.Add: ("1.0", "1.0"),
    ast.Sub: ("1.0", "-1.0"),
    ast.Mult: ("{b}", "{a}"),
    ast.Div: ("1/{b}", "-{f}/{b}"),
    ast.Pow: ("{b}*math.pow({a}, {b} - 1)", "{f}*math.log({a})"),
}
"""Those of f(a, b) in a and in b."""

Dual = tuple[str, str | None]
"""The names of a value and of its derivative, which is None if it is 0."""


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def named(self, text: str) -> str:
        self.lines.append(f"v{len(self.lines)} = {text}")
        return f"v{len(self.lines) - 1}"

    def chained(self, value: str, partials: tuple[str, ...], *parts: ast.expr) -> Dual:
        inner = list(map(self.dual, parts))
        names = dict(zip("ab", (name for name, _ in inner), strict=False))
        f = self.named(value.format(**names))
        terms = [
            f"({partial.format(f=f, **names)})*{slope}"
            for partial, (_, slope) in zip(partials, inner, strict=True)
            if slope
        ]
        return f, self.named(" + ".join(terms)) if terms else None

    def chosen(self, condition: str, first: Dual, second: Dual) -> Dual:
        value, slope = (
            self.named(f"{a or 0.0} if {condition} else {b or 0.0}")
            for a, b in zip(first, second, strict=True)
        )
        return value, slope

    def dual(self, node: ast.expr) -> Dual:
        """Both branches of a choice are computed; a NaN in the one not taken does no harm."""
        match node:
            case ast.Name("x0"):
                return "x0", "1.0"
            case ast.UnaryOp(ast.USub(), operand):
                return self.chained("-{a}", ("-1.0",), operand)
            case ast.BinOp(left, sign, right):
                value = ast.unparse(ast.BinOp(ast.Name("{a}"), sign, ast.Name("{b}")))
                return self.chained(value, OF_TWO[type(sign)], left, right)
            case ast.IfExp(condition, then, otherwise):
                return self.chosen(ast.unparse(condition), self.dual(then), self.dual(otherwise))
            case ast.Call(function, arguments):
                name = ast.unparse(function)
                if name == "math.pow":
                    return self.chained("math.pow({a}, {b})", OF_TWO[ast.Pow], *arguments)
                if name in OF_ONE:
                    return self.chained(f"{name}({{a}})", (OF_ONE[name],), *arguments)
                best, *others = map(self.dual, arguments)
                for other in others:
                    sign_ = "<" if name == "min" else ">"
                    best = self.chosen(f"{other[0]} {sign_} {best[0]}", other, best)
                return best
        return self.named(ast.unparse(node)), None


def lines_of(formula: Formula) -> list[str]:
    """Return statements that set ``value`` and ``slope`` from the variables x0, x1, ..."""
    writer = _Writer()
    value, slope = writer.dual(ast.parse(formula.python, mode="eval").body)
    return [*writer.lines, f"value, slope = {value}, {slope or 0.0}"]
