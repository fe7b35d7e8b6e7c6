"""Formulas: arithmetic that is data, so that a record may hold it.

Python's parser only reads a formula. What gets compiled is written here, piece by piece, from the
tables below, and holds none of the user's text.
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

LONGEST, DEEPEST = 2000, 60
"""The most characters, and the most operations within one another."""

NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*(?:\[[\d, ]+\])?")
"""Such as ``eta``, ``teacher.flip`` or ``R[1,2]``."""

OPERATORS: dict[type, str] = {
    **{ast.Add: "({} + {})", ast.Sub: "({} - {})", ast.Mult: "({} * {})", ast.Div: "({} / {})"},
    **{ast.Pow: "math.pow({}, {})", ast.UAdd: "{}", ast.USub: "(-{})"},
}
COMPARISONS = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
OF_ONE = {name: f"math.{name}" for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "erf")}
OF_ONE |= {"abs": "abs", "sign": "numpy.sign"}
OF_SEVERAL = {"min": "min", "max": "max"}
FUNCTIONS = OF_ONE | OF_SEVERAL
RESERVED = ("pi", *FUNCTIONS)
GRAMMAR = f"numbers, + - * / ** ^, comparisons, 'a if c else b', {', '.join(RESERVED)}"


def _exp(x: float) -> float:
    return math.inf if x > 709.78 else math.exp(x)


def _sign(x: float) -> float:
    return x if x == 0 or math.isnan(x) else math.copysign(1, x)


_MATH = types.SimpleNamespace(**vars(math) | {"exp": _exp, "sign": _sign})
"""For Python, without NumPy. Its exp would raise, although 1/(1 + exp(1000)) has a value."""


class Formula:
    """A checked formula in the variables ``names``; ``used`` are those that it mentions."""

    def __init__(self, text: str, names: tuple[str, ...]) -> None:
        self.text, self.names, self.used = text, names, set[str]()
        if len(text) > LONGEST:
            raise InputError(f"has {len(text)} characters, and a formula may have {LONGEST}")
        # As Python's own ^ binds loosely, it is replaced first. _places leads back to the text.
        self._places = [i for i, c in enumerate(text) for _ in range(1 + (c == "^"))] + [len(text)]
        for place, character in enumerate(self._source):
            if character in "#\\" or not (character.isascii() and character.isprintable()):
                self._refuse(place, f"{character!r} has no meaning in a formula")
        try:
            tree = ast.parse(self._source, mode="eval").body
        except SyntaxError as error:
            hint = "; write a product with *" * ("decimal" in error.msg or "comma" in error.msg)
            self._refuse((error.offset or 0) - 1, error.msg.partition(". Perhaps")[0] + hint)
        except (RecursionError, MemoryError):
            self._refuse(0, f"is nested more than {DEEPEST} deep")
        self.python = self._written(tree, 0)

    @property
    def _source(self) -> str:
        return self.text.replace("^", "**")

    def _refuse(self, offset: int, cause: str) -> NoReturn:
        place = self._places[min(offset, len(self._places) - 1)]
        near = repr(self.text[place : place + 20]) if place < len(self.text) else "the end"
        raise InputError(f"at character {place + 1} ({near}): {cause}") from None

    def _name(self, node: ast.expr) -> str | None:
        """Return a name, also one with dots or indices where any of the known names has them."""
        text = self._source[node.col_offset : node.end_col_offset].replace(" ", "")
        marks = set(text) & set(".[")
        return text if NAME.fullmatch(text) and marks <= set("".join(self.names)) else None

    def _written(self, node: ast.expr, depth: int) -> str:
        """Return Python for a part of the formula, whose value is always a float."""

        def inner(*parts: ast.expr) -> list[str]:
            return [self._written(part, depth + 1) for part in parts]

        cause = f"a formula holds only {GRAMMAR}"
        match node:
            case _ if depth > DEEPEST:
                cause = f"is nested more than {DEEPEST} deep"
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
                if arguments and (len(arguments) == 1) == (name in OF_ONE):
                    return f"{FUNCTIONS[name]}({', '.join(inner(*arguments))})"
                cause = f"{name} takes {'one value' if name in OF_ONE else 'two or more values'}"
            case ast.Call(ast.Name(name), _, []):
                cause = str(unknown("function", name, FUNCTIONS))
        self._refuse(node.col_offset, cause)

    def compared(self) -> list[tuple["Formula", "Formula"]]:
        """Return each two parts that it compares, adds or subtracts, or gives to min or max."""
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
            text = self.text[self._places[node.col_offset] : self._places[node.end_col_offset or 0]]
            return Formula(text, self.names)

        return [(part(a), part(b)) for a, b in pairs]

    @functools.cached_property
    def function(self) -> Callable[..., float]:
        """The formula as a function of its variables, in their order, for numba to compile."""
        import numpy

        return self._with(math=math, numpy=numpy)

    @functools.cached_property
    def _plain(self) -> Callable[..., float]:
        return self._with(math=_MATH, numpy=_MATH)

    def _with(self, **libraries: object) -> Callable[..., float]:
        scope: dict[str, Any] = {**libraries, "__name__": __name__}
        arguments = ", ".join(f"x{i}" for i in range(len(self.names)))
        return eval(f"lambda {arguments}: {self.python}", scope)

    def value(self, values: Mapping[str, float]) -> float:
        """Return the formula's value from those of the names that it uses; NaN if it has none."""
        try:
            return float(self._plain(*(values.get(name, math.nan) for name in self.names)))
        except (ArithmeticError, ValueError):
            return math.nan


class _WithoutBranches(ast.NodeTransformer):
    """Rewrites what `Formula` has written, so that it takes arrays."""

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        parts = [self.visit(part) for part in (node.test, node.body, node.orelse)]
        return ast.Call(ast.Name("where"), parts, [])

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        sides = [self.visit(side) for side in (node.left, *node.comparators)]
        pairs = zip(sides, node.ops, sides[1:], strict=False)
        return ast.Call(
            ast.Name("every"), [ast.Compare(a, [sign], [b]) for a, sign, b in pairs], []
        )


@functools.lru_cache(maxsize=256)
def on_arrays(formula: Formula) -> Callable[..., Any]:
    """Return a formula as a function of arrays, which is NaN or infinite where it has no value."""
    import numpy as np

    def folding(pair: Any) -> Callable[..., Any]:
        return lambda *values: functools.reduce(pair, values)

    own = {name: getattr(np, name, None) for name in OF_ONE}
    library = types.SimpleNamespace(**own | {"pow": np.power, "erf": np.vectorize(math.erf, "d")})
    scope = {"math": library, "numpy": np, "where": np.where, "every": folding(np.logical_and)}
    scope |= {"min": folding(np.minimum), "max": folding(np.maximum)}
    arguments = ", ".join(f"x{i}" for i in range(len(formula.names)))
    text = ast.unparse(_WithoutBranches().visit(ast.parse(formula.python, mode="eval")))
    function = eval(f"lambda {arguments}: {text}", scope)

    def quietly(*values: Any) -> Any:
        with np.errstate(all="ignore"):
            try:
                return function(*map(np.float64, values))
            except ZeroDivisionError:  # of two plain numbers
                return math.nan

    return quietly


def within(value: Any) -> bool:
    """Tell whether plain data holds a formula."""
    if isinstance(value, dict):
        return "formula" in value or any(map(within, value.values()))
    return isinstance(value, list | tuple) and any(map(within, value))


def mentioned(text: str) -> set[str]:
    """Return what looks like a name in a formula that has not been checked."""
    return {name.replace(" ", "") for name in NAME.findall(text[:LONGEST])}


parse = functools.lru_cache(maxsize=256)(Formula)
"""Returns the same object for the same formula, so that a scan reads and compiles it once."""
