"""Formulas with time functions, which read a whole curve: at, mean, exponent and passage."""

import ast
import functools
from collections.abc import Iterator
from typing import NamedTuple

from learndyn.exceptions import InputError
from learndyn.models.base import unknown
from learndyn.models.functions.formula import FUNCTIONS, MAX_DEPTH, Formula

ARGUMENTS = {
    "at": ("quantity", "time"),
    "mean": ("quantity", "start", "stop"),
    "exponent": ("quantity", "start", "stop"),
    "passage": ("quantity", "level"),
}


class Call(NamedTuple):
    """One use of a time function. Its first argument is the quantity."""

    function: str
    arguments: tuple["TimeFormula", ...]


class TimeFormula(Formula):
    """A `Formula` in which each call of a time function is one more variable, named by its text."""

    def __init__(self, text: str, names: tuple[str, ...]) -> None:
        self._given, self.calls = names, dict[str, Call]()
        self._used_in_calls = set[str]()
        super().__init__(text, names)
        self.outside_calls = frozenset(self.used)
        """The names that stand outside all time functions."""
        self.used |= self._used_in_calls

    def _generate(self, node: ast.expr, depth: int) -> str:
        match node:
            case ast.Call(ast.Name(name), arguments, []) if name in ARGUMENTS and depth < MAX_DEPTH:
                if len(arguments) != len(ARGUMENTS[name]):
                    self._refuse(node.col_offset, f"write {name}({', '.join(ARGUMENTS[name])})")
                try:
                    parts = tuple(parse(self.text_of(each), self._given) for each in arguments)
                except InputError as error:
                    raise InputError(f"in {name}(), {error.cause}") from None
                self._used_in_calls.update(*(each.used for each in parts))
                if (text := self.text_of(node)) not in self.calls:
                    self.calls[text], self.names = Call(name, parts), (*self.names, text)
                return f"x{self.names.index(text)}"
            case ast.Call(ast.Name(name), _, []) if name not in (*FUNCTIONS, *ARGUMENTS):
                self._refuse(node.col_offset, unknown("function", name, (*FUNCTIONS, *ARGUMENTS)))
        return super()._generate(node, depth)

    def all_calls(self) -> Iterator[Call]:
        """Yield each call, including those within the arguments of others."""
        for call in self.calls.values():
            yield call
            for argument in call.arguments:
                yield from argument.all_calls()


parse = functools.lru_cache(maxsize=256)(TimeFormula)
