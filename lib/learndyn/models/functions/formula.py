"""Formulas: arithmetic expressions that are plain data, and so are safe to store in a record.

Python's parser only reads a formula. The code that is compiled is generated here from the tables
below, and contains none of the user's text.
"""

import ast
import functools
import itertools
import math
import re
import sys
import types
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from learndyn.exceptions import InputError
from learndyn.models.base import unknown

MAX_LENGTH, MAX_DEPTH = 2000, 60
"""The limits on a formula's characters, and on the nesting of its operations."""

NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*(?:\[[\d, ]+\])?")
"""Matches a name, such as ``eta``, ``teacher.flip`` or ``R[1,2]``."""

OPERATORS: dict[type, str] = {ast.UAdd: "{}", ast.USub: "(-{})", ast.Pow: "math.pow({}, {})"}
OPERATORS |= {ast.Add: "({} + {})", ast.Sub: "({} - {})"}
OPERATORS |= {ast.Mult: "({} * {})", ast.Div: "({} / {})"}
COMPARISONS: dict[type, str] = {ast.Eq: "==", ast.NotEq: "!="}
COMPARISONS |= {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
UNARY = {name: f"math.{name}" for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "erf")}
UNARY |= {"abs": "abs", "sign": "numpy.sign"}
VARIADIC = {"min": "min", "max": "max"}
FUNCTIONS = UNARY | VARIADIC
RESERVED = ("pi", *FUNCTIONS)
GRAMMAR = f"numbers, + - * / ** ^, comparisons, 'a if c else b', {', '.join(RESERVED)}"


def _exp(x: float) -> float:
    return math.inf if x > 709.78 else math.exp(x)


def _sign(x: float) -> float:
    return x if x == 0 or math.isnan(x) else math.copysign(1, x)


_MATH = types.SimpleNamespace(**vars(math) | {"exp": _exp, "sign": _sign})
"""`math` for formulas on scalars. Its exp overflows to inf, so that 1/(1 + exp(1000)) is 0."""


class Formula:
    """A validated formula in the variables ``names``, of which it mentions the set ``used``.

    ``python`` is the generated expression, in x0, x1, ..., and ``tree`` is its syntax tree.
    """

    def __init__(self, text: str, names: tuple[str, ...]) -> None:
        self.text, self.names, self.used = text, names, set[str]()
        if len(text) > MAX_LENGTH:
            raise InputError(f"has {len(text)} characters, and a formula may have {MAX_LENGTH}")
        # Python's ^ binds too loosely, so it becomes **. _positions maps offsets back to the text.
        self._source = text.replace("^", "**")
        self._positions = [i for i, c in enumerate(text + " ") for _ in range(1 + (c == "^"))]
        for position, character in enumerate(self._source):
            if character in "#\\" or not (character.isascii() and character.isprintable()):
                self._refuse(position, f"{character!r} has no meaning in a formula")
        try:
            tree = ast.parse(self._source, mode="eval").body
        except SyntaxError as error:
            hint = "; write a product with *" * ("decimal" in error.msg or "comma" in error.msg)
            self._refuse((error.offset or 0) - 1, error.msg.partition(". Perhaps")[0] + hint)
        except (RecursionError, MemoryError):
            self._refuse(0, f"is nested more than {MAX_DEPTH} deep")
        self.python = self._generate(tree, 0)
        self.tree = ast.parse(self.python, mode="eval").body

    def _refuse(self, offset: int, cause: str) -> NoReturn:
        position = self._positions[min(offset, len(self._positions) - 1)]
        near = repr(self.text[position : position + 20]) if position < len(self.text) else "the end"
        raise InputError(f"at character {position + 1} ({near}): {cause}") from None

    def _name(self, node: ast.expr) -> str | None:
        """Return a node's text if it is a name; with dots or indices only if `names` has them."""
        text = self._source[node.col_offset : node.end_col_offset].replace(" ", "")
        marks = set(text) & set(".[")
        return text if NAME.fullmatch(text) and marks <= set("".join(self.names)) else None

    def _generate(self, node: ast.expr, depth: int) -> str:
        """Return Python source for one node of the formula. That source evaluates to a float."""

        def inner(*parts: ast.expr) -> list[str]:
            return [self._generate(part, depth + 1) for part in parts]

        cause = f"a formula holds only {GRAMMAR}"
        match node:
            case _ if depth > MAX_DEPTH:
                cause = f"is nested more than {MAX_DEPTH} deep"
            case ast.Constant(int() | float() as number) if not isinstance(number, bool):
                if number <= sys.float_info.max:
                    return repr(float(number))
                cause = "the number is too large for floating point"
            case ast.Name("pi"):
                return repr(math.pi)
            case ast.Name() | ast.Attribute() | ast.Subscript() if name := self._name(node):
                if name in self.names:
                    self.used.add(name)
                    return f"x{self.names.index(name)}"
                cause = str(unknown("name", name, (*self.names, "pi")))
                cause = f"{name} needs brackets, as in {name}(1)" if name in FUNCTIONS else cause
            case ast.UnaryOp(operator, operand) if type(operator) in OPERATORS:
                return OPERATORS[type(operator)].format(*inner(operand))
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                return OPERATORS[type(operator)].format(*inner(left, right))
            case ast.IfExp(condition, then, otherwise):
                return "({} if {} else {})".format(*inner(then, condition, otherwise))
            case ast.Compare(first, signs, rest) if all(type(s) in COMPARISONS for s in signs):
                chain = " ".join(["{}", *(f"{COMPARISONS[type(sign)]} {{}}" for sign in signs)])
                return f"(1.0 if {chain.format(*inner(first, *rest))} else 0.0)"
            case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
                if arguments and (len(arguments) == 1) == (name in UNARY):
                    return f"{FUNCTIONS[name]}({', '.join(inner(*arguments))})"
                cause = f"{name} takes {'one value' if name in UNARY else 'two or more values'}"
            case ast.Call(ast.Name(name), _, []):
                cause = str(unknown("function", name, FUNCTIONS))
        self._refuse(node.col_offset, cause)

    @property
    def may_jump(self) -> bool:
        """Whether the formula has a sign, a comparison or a condition."""
        return "numpy.sign" in self.python or " if " in self.python

    def compared(self) -> list[tuple["Formula", "Formula"]]:
        """Return the pairs of operands of each comparison, sum, difference, min and max."""
        pairs = list[tuple[ast.expr, ast.expr]]()
        for node in ast.walk(ast.parse(self._source, mode="eval")):
            match node:
                case ast.Compare(first, _, rest):
                    pairs += itertools.pairwise([first, *rest])
                case ast.BinOp(left, ast.Add() | ast.Sub(), right):
                    pairs.append((left, right))
                case ast.Call(_, arguments):
                    pairs += itertools.combinations(arguments, 2)

        def part(node: ast.expr) -> Formula:
            return Formula(self.text_of(node), self.names)

        return [(part(a), part(b)) for a, b in pairs]

    def text_of(self, node: ast.expr) -> str:
        """Return one node's part of the formula, as the user wrote it."""
        start, end = self._positions[node.col_offset], self._positions[node.end_col_offset or 0]
        return self.text[start:end]

    @functools.cached_property
    def _on_scalars(self) -> Callable[..., float]:
        return self._as_lambda(self.python, math=_MATH, numpy=_MATH)

    def _as_lambda(self, python: str, **scope: object) -> Callable[..., Any]:
        arguments = ", ".join(f"x{i}" for i in range(len(self.names)))
        return eval(f"lambda {arguments}: {python}", {**scope, "__name__": __name__})

    def value(self, values: Mapping[str, float]) -> float:
        """Evaluate the formula for these values of its names. Return NaN where it is undefined."""
        try:
            return float(self._on_scalars(*(values.get(name, math.nan) for name in self.names)))
        except (ArithmeticError, ValueError):
            return math.nan


class _WithoutBranches(ast.NodeTransformer):
    """Rewrites the branches in `Formula.python` as calls that work on arrays."""

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        parts = [self.visit(part) for part in (node.test, node.body, node.orelse)]
        return ast.Call(ast.Name("where"), parts, [])

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        sides = [self.visit(side) for side in (node.left, *node.comparators)]
        pairs = zip(sides, node.ops, sides[1:], strict=False)
        tests: list[ast.expr] = [ast.Compare(a, [sign], [b]) for a, sign, b in pairs]
        return ast.Call(ast.Name("every"), tests, [])


@functools.lru_cache(maxsize=256)
def on_arrays(formula: Formula) -> Callable[..., Any]:
    """Return a formula as a function of arrays, which is NaN or infinite where it is undefined."""
    import numpy as np

    def folding(pair: Any) -> Callable[..., Any]:
        return lambda *values: functools.reduce(pair, values)

    unary = {name: getattr(np, name, None) for name in UNARY}
    library = types.SimpleNamespace(**unary | {"pow": np.power, "erf": np.vectorize(math.erf, "d")})
    scope = {"math": library, "numpy": np, "where": np.where, "every": folding(np.logical_and)}
    scope |= {"min": folding(np.minimum), "max": folding(np.maximum)}
    text = ast.unparse(_WithoutBranches().visit(ast.parse(formula.python, mode="eval")))
    function = formula._as_lambda(text, **scope)

    def evaluate(*values: Any) -> Any:
        with np.errstate(all="ignore"):
            try:
                return function(*map(np.float64, values))
            except ZeroDivisionError:  # of two plain numbers
                return math.nan

    return evaluate


def within(value: Any) -> bool:
    """Tell whether nested dictionaries and lists contain the key ``formula`` at any depth."""
    if isinstance(value, dict):
        return "formula" in value or any(map(within, value.values()))
    return isinstance(value, list | tuple) and any(map(within, value))


def mentioned(text: str) -> set[str]:
    """Return everything that looks like a name in the text of a formula, without validating it."""
    return {name.replace(" ", "") for name in NAME.findall(text[:MAX_LENGTH])}


parse = functools.lru_cache(maxsize=256)(Formula)
"""`Formula` with a cache, so that a scan parses and compiles each formula once."""
