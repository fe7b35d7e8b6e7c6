"""A formula's derivatives, by reverse-mode differentiation, as Python source."""

import ast
from typing import NamedTuple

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


class _Value(NamedTuple):
    """The variable that holds one node's value, and how that value depends on its operands."""

    name: str
    operands: tuple[tuple["_Value", str, str], ...] = ()
    """Each operand, with the partial derivative in it, and any condition for that to count."""


class _Writer:
    def __init__(self, variables: list[str]) -> None:
        self.lines: list[str] = []
        self.terms: dict[str, list[str]] = {name: [] for name in variables}

    def assign(self, text: str) -> str:
        self.lines.append(f"v{len(self.lines)} = {text}")
        return f"v{len(self.lines) - 1}"

    def varies(self, value: _Value) -> bool:
        return bool(value.operands) or value.name in self.terms

    def operation(self, text: str, partials: tuple[str, ...], *parts: ast.expr) -> _Value:
        inner = list(map(self.forward, parts))
        names = dict(zip("ab", (each.name for each in inner), strict=False))
        f = self.assign(text.format(**names))
        pairs = zip(inner, partials, strict=True)
        return _Value(f, tuple((a, d.format(f=f, **names), "") for a, d in pairs if self.varies(a)))

    def branch(self, condition: str, first: _Value, second: _Value) -> _Value:
        taken = self.assign(condition)
        operands = (first, "1.0", taken), (second, "1.0", f"not {taken}")
        value = self.assign(f"{first.name} if {taken} else {second.name}")
        return _Value(value, tuple(each for each in operands if self.varies(each[0])))

    def forward(self, node: ast.expr) -> _Value:
        """Append a node's code to `lines`. That computes both branches of a conditional."""
        match node:
            case ast.Name(name):
                return _Value(name)
            case ast.UnaryOp(ast.USub(), operand):
                return self.operation("-{a}", ("-1.0",), operand)
            case ast.BinOp(left, sign, right):
                text = ast.unparse(ast.BinOp(ast.Name("{a}"), sign, ast.Name("{b}")))
                return self.operation(text, BINARY[type(sign)], left, right)
            case ast.IfExp(condition, then, otherwise):
                branches = self.forward(then), self.forward(otherwise)
                return self.branch(ast.unparse(condition), *branches)
            case ast.Call(function, arguments) if (name := ast.unparse(function)) != "numpy.sign":
                if name == "math.pow":
                    return self.operation("math.pow({a}, {b})", BINARY[ast.Pow], *arguments)
                if name in UNARY:
                    return self.operation(f"{name}({{a}})", (UNARY[name],), *arguments)
                best, *others = map(self.forward, arguments)
                for other in others:
                    comparison = "<" if name == "min" else ">"
                    best = self.branch(f"{other.name} {comparison} {best.name}", other, best)
                return best
        return _Value(self.assign(ast.unparse(node)))

    def backward(self, value: _Value, slope: str, conditions: tuple[str, ...] = ()) -> None:
        """Pass on the formula's derivative in ``value``. A NaN in an unused branch is harmless."""
        if value.name in self.terms:
            taken = " and ".join(conditions)
            self.terms[value.name].append(f"({slope} if {taken} else 0.0)" if taken else slope)
        for operand, partial, condition in value.operands:
            inner = slope if partial == "1.0" else self.assign(f"{slope}*({partial})")
            self.backward(operand, inner, (*conditions, condition) if condition else conditions)


def value_and_slopes_source(formula: Formula, count: int) -> list[str]:
    """Return statements that set ``value`` and ``count`` slopes d0, d1, ... from x0, x1, ..."""
    writer = _Writer([f"x{k}" for k in range(count)])
    value = writer.forward(formula.tree)
    writer.backward(value, "1.0")
    slopes = (f"d{k} = {' + '.join(terms) or 0.0}" for k, terms in enumerate(writer.terms.values()))
    return [*writer.lines, f"value = {value.name}", *slopes]
