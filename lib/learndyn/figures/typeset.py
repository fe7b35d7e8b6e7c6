"""Writing a formula as mathematics, for labels and for a figure's settings."""

import ast
import math

from learndyn.figures.symbols import symbol

SUM, PRODUCT, POWER, ATOM = range(4)
"""How tightly an expression binds. It gets brackets if its place needs a tighter one."""
SIGNS: dict[type, str] = {ast.Eq: "=", ast.NotEq: r"\neq", ast.Lt: "<", ast.Gt: ">"}
SIGNS |= {ast.LtE: r"\leq", ast.GtE: r"\geq", ast.Add: "+", ast.Sub: "-"}
NAMED = {"log": r"\ln"} | {
    name: f"\\{name}" for name in ("exp", "sin", "cos", "tanh", "min", "max")
}


def number(amount: float, digits: int = 6) -> str:
    """Return a number as math, without the dollars."""
    if amount == math.inf:
        return r"\infty"
    text, _, exponent = f"{amount:.{digits}g}".partition("e")
    if exponent:
        text = {"1": "", "-1": "-"}.get(text, rf"{text}\times") + f"10^{{{int(exponent)}}}"
    return text


def _name(text: str) -> str:
    written = symbol(text)
    if written.startswith("$") and written.count("$") == 2:
        return written[1:-1]
    return r"\mathrm{" + written.replace("$", "").replace("_", " ").replace(" ", r"\ ") + "}"


def _at_least(node: ast.expr, tightness: int) -> str:
    text, own = _math(node)
    return text if own >= tightness else f"({text})"


def _call(name: str, arguments: list[ast.expr]) -> str:
    first, *others = (_math(each)[0] for each in arguments)
    if name == "sqrt":
        return rf"\sqrt{{{first}}}"
    if name == "abs":
        return f"|{first}|"
    if name == "at" and isinstance(arguments[0], ast.Name | ast.Subscript):
        return f"{first}({others[0]})"
    if name == "passage":
        return f"t({first} = {others[0]})"
    return NAMED.get(name, rf"\mathrm{{{name}}}") + f"({', '.join([first, *others])})"


def _math(node: ast.expr) -> tuple[str, int]:
    match node:
        case ast.Constant(int() | float() as value):
            text = number(value, 12)
            return text, PRODUCT if "^" in text else ATOM
        case ast.Name() | ast.Attribute() | ast.Subscript():
            text = _name(ast.unparse(node).replace(" ", ""))
            return text, POWER if "^" in text else ATOM
        case ast.UnaryOp(sign, operand):
            return "-" * isinstance(sign, ast.USub) + _at_least(operand, PRODUCT), SUM
        case ast.BinOp(base, ast.Pow(), exponent):
            return f"{_at_least(base, ATOM)}^{{{_math(exponent)[0]}}}", POWER
        case ast.BinOp(left, ast.Div(), right):
            return f"{_at_least(left, PRODUCT)}/{_at_least(right, POWER)}", PRODUCT
        case ast.BinOp(left, ast.Mult(), right):
            is_quotient = isinstance(left, ast.BinOp) and isinstance(left.op, ast.Div)
            a, b = _at_least(left, POWER if is_quotient else PRODUCT), _at_least(right, PRODUCT)
            return a + (r"\times " if b[0].isdigit() else r"\,") + b, PRODUCT
        case ast.BinOp(left, sign, right):
            first = _at_least(left, SUM)
            return f"{first} {SIGNS[type(sign)]} {_at_least(right, PRODUCT)}", SUM
        case ast.Compare(left, signs, rest):
            later = (
                f"{SIGNS[type(s)]} {_at_least(e, SUM)}" for s, e in zip(signs, rest, strict=True)
            )
            return f"[{' '.join([_at_least(left, SUM), *later])}]", ATOM
        case ast.IfExp(condition, then, otherwise):
            parts = (_math(each)[0] for each in (then, condition, otherwise))
            return r"({}\ \mathrm{{if}}\ {}\ \mathrm{{else}}\ {})".format(*parts), ATOM
        case ast.Call(ast.Name(name), [_, *_] as arguments):
            return _call(name, arguments), ATOM
    raise ValueError(node)


def formula(text: str) -> str:
    """Return a formula as ``$math$``. Text that is no formula is returned as it is."""
    try:
        return f"${_math(ast.parse(text.strip().replace('^', '**'), mode='eval').body)[0]}$"
    except (SyntaxError, ValueError, LookupError, RecursionError):
        return text
