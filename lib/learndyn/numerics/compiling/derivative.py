"""A formula's derivative in its first variable, by forward differentiation, as Python source."""

import ast

from learndyn.models.functions.formula import Formula

UNARY = {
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
"""The derivative df/da of each function f(a)."""
BINARY: dict[type, tuple[str, str]] = {
    ast.Add: ("1.0", "1.0"),
    ast.Sub: ("1.0", "-1.0"),
    ast.Mult: ("{b}", "{a}"),
    ast.Div: ("1/{b}", "-{f}/{b}"),
    ast.Pow: ("{b}*math.pow({a}, {b} - 1)", "{f}*math.log({a})"),
}
"""The partial derivatives df/da and df/db of each operation f(a, b)."""

Dual = tuple[str, str | None]
"""The names of the variables for a value and its derivative; None if the derivative is 0."""


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def assign(self, text: str) -> str:
        self.lines.append(f"v{len(self.lines)} = {text}")
        return f"v{len(self.lines) - 1}"

    def chain_rule(self, value: str, partials: tuple[str, ...], *parts: ast.expr) -> Dual:
        inner = list(map(self.dual, parts))
        names = dict(zip("ab", (name for name, _ in inner), strict=False))
        f = self.assign(value.format(**names))
        terms = [
            f"({partial.format(f=f, **names)})*{slope}"
            for partial, (_, slope) in zip(partials, inner, strict=True)
            if slope
        ]
        return f, self.assign(" + ".join(terms)) if terms else None

    def branch(self, condition: str, first: Dual, second: Dual) -> Dual:
        value, slope = (
            self.assign(f"{a or 0.0} if {condition} else {b or 0.0}")
            for a, b in zip(first, second, strict=True)
        )
        return value, slope

    def dual(self, node: ast.expr) -> Dual:
        """Append a node's code to `lines`, and return the names of its value and derivative.

        The code computes both branches of a conditional. A NaN in the unused branch is harmless.
        """
        match node:
            case ast.Name("x0"):
                return "x0", "1.0"
            case ast.UnaryOp(ast.USub(), operand):
                return self.chain_rule("-{a}", ("-1.0",), operand)
            case ast.BinOp(left, sign, right):
                value = ast.unparse(ast.BinOp(ast.Name("{a}"), sign, ast.Name("{b}")))
                return self.chain_rule(value, BINARY[type(sign)], left, right)
            case ast.IfExp(condition, then, otherwise):
                return self.branch(ast.unparse(condition), self.dual(then), self.dual(otherwise))
            case ast.Call(function, arguments):
                name = ast.unparse(function)
                if name == "math.pow":
                    return self.chain_rule("math.pow({a}, {b})", BINARY[ast.Pow], *arguments)
                if name in UNARY:
                    return self.chain_rule(f"{name}({{a}})", (UNARY[name],), *arguments)
                best, *others = map(self.dual, arguments)
                for other in others:
                    comparison = "<" if name == "min" else ">"
                    best = self.branch(f"{other[0]} {comparison} {best[0]}", other, best)
                return best
        return self.assign(ast.unparse(node)), None


def value_and_slope_source(formula: Formula) -> list[str]:
    """Return statements that set ``value`` and ``slope`` from the variables x0, x1, ..."""
    writer = _Writer()
    value, slope = writer.dual(formula.tree)
    return [*writer.lines, f"value, slope = {value}, {slope or 0.0}"]
