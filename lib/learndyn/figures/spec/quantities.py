"""The quantities of ``show``: names, and formulas of them."""

import re
from collections.abc import Collection, Sequence
from typing import Annotated, Any

from pydantic import PlainValidator

from learndyn.exceptions import InputError, Key, errors_under
from learndyn.figures import time_functions
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.scope import Expression
from learndyn.figures.time_functions import TimeFormula
from learndyn.models.base import OneOrMore, Text, choose
from learndyn.models.functions import formula as formulas
from learndyn.models.functions.function import OneLine

SYMMETRIC = ("Q", "Q_std")
"""Matrices whose name stands for the entries on and above the diagonal."""

Requests = Sequence[Sequence[CurveRequest]]


class Derived(Expression):
    """A quantity that is computed from others, in each run before any mean is taken."""

    formula: OneLine
    """Arithmetic on quantities, `t`, `parameters`, the model's numeric keys and `N`; and the
    [time functions](figures.md#time-functions) `at`, `mean`, `exponent` and `passage`."""
    label: Text = ""
    """Its name on the axis, in the legend and in the CSV; by default the formula."""

    @property
    def name(self) -> str:
        return self.label or self.formula


def _quantity(value: Any) -> str | Derived:
    return value if isinstance(value, str) else Derived.parse(value)


Quantity = Annotated[str | Derived, PlainValidator(_quantity, json_schema_input_type=str | Derived)]
Quantities = Annotated[tuple[Quantity, ...], OneOrMore]


def _entries(name: str, known: Collection[str]) -> list[str]:
    entries = [each for each in known if each.lower().startswith(f"{name.strip().lower()}[")]
    if entries and entries[0].partition("[")[0] in SYMMETRIC:
        indices = {e: [int(i) for i in e[:-1].partition("[")[2].split(",")] for e in entries}
        return [each for each in entries if indices[each] == sorted(indices[each])]
    return entries


def _available(request: CurveRequest, curve: Sequence[CurveRequest]) -> tuple[str, ...]:
    """Return a result's quantities; in a simulated scan, also those at its first and last value."""
    points = [each for each in curve if each.at is not None]
    related = [request] if request.at is None else [request, points[0], points[-1]]
    return tuple(dict.fromkeys(name for each in related for name in each.quantities))


def _has_only_moments(request: CurveRequest) -> bool:
    """Tell whether a result is a theory of the mean and the spread over runs."""
    return request.method in ("finite-size", "plateau_length") and bool(vars(request.options)["N"])


class QuantityNames:
    """Checks names against the quantities of a panel's results. ``derived`` collects formulas."""

    def __init__(self, curves: Requests) -> None:
        requests = [request for each in curves for request in each]
        self._runs = [
            (r, _available(r, own)) for own in curves for r in own if r.method != "experiment"
        ]
        self._known = dict.fromkeys(
            name for request, names in self._runs if request.source != "guide" for name in names
        )
        self._any_name = len(self._runs) < len(requests) or not self._known
        """Whether to accept any name, since data and user-written simulators declare none."""
        self._constants = {name: None for request in requests for name in request.constants}
        in_scope = (item for request in requests for item in request.in_scope.items())
        self._parameters = {name for name, path in in_scope if path[0] == "parameters"}
        self._in_scope = {name: None for request in requests[:1] for name in request.in_scope}
        self._timed = any(hasattr(request.options, "t") for request in requests)
        self._timeless = [
            r for r in requests if r.source != "guide" and not hasattr(r.options, "t")
        ]
        self._at_finite_size = any(map(_has_only_moments, requests))
        self._needs: dict[str, set[str]] = {}
        self.derived: list[Any] = []

    def leave_out_guides(self) -> None:
        """Stop asking that the guides give the shown quantities."""
        self._runs = [each for each in self._runs if each[0].source != "guide"]

    def abscissa(self, name: str | Derived, *key: str | int) -> str:
        """Return the name of the one quantity under `against`. A formula may use only the time."""
        if name == "t" and self._timed:
            return "t"
        with errors_under(*key):
            first, *others = self._named(name) if isinstance(name, str) else [self.add(name, False)]
        if others:
            raise InputError(f"should be one entry, such as {first}", *key)
        self._check_available([first], key)
        return first

    def resolve(self, names: Sequence[str | Derived], *key: str | int) -> list[str]:
        """Return the names as datasets spell them. Raise `InputError` if a result has none.

        The name of a vector or matrix stands for its entries.
        """
        resolved = []
        for i, name in enumerate(names):
            with errors_under(*key, i):
                resolved += self._named(name) if isinstance(name, str) else [self.add(name)]
        if len(set(resolved)) < len(resolved):
            raise InputError("names a quantity twice", *key)
        self._check_available(resolved, key)
        return resolved

    def _check_available(self, wanted: Sequence[str], key: Key) -> None:
        for request, names in self._runs:
            if not any(self._needs.get(name, {name}) <= set(names) for name in wanted):
                cause = f"'{request.method}' gives none of these, only {', '.join(names)}"
                raise InputError(cause, *key)

    def _named(self, name: str) -> list[str]:
        try:
            entries = _entries(name, self._known)
            return entries or [choose("quantity", name.replace(" ", ""), self._known)]
        except InputError:
            if self._any_name and "[" not in name:
                return [name.strip()]
            raise

    def _check_calls(self, formula: TimeFormula, varying: set[str]) -> None:
        """Raise `InputError` unless each time function gets a curve, and fixed times."""
        for call in formula.all_calls():
            quantity, *others = call.arguments
            if self._timeless:
                cause = f"needs a learning curve, which '{self._timeless[0].method}' does not give"
            elif not quantity.outside_calls & varying:
                cause = "needs a quantity as its first argument"
            elif call.function != "passage" and any(o.outside_calls & varying for o in others):
                cause = "needs times that are numbers, and no quantities"
            else:
                continue
            raise InputError(f"{call.function}() {cause}", "formula")

    def add(self, derived: Derived, needs_quantity: bool = True) -> str:
        """Check a formula, add it to ``derived``, and return its name."""
        if any(each[:2] == [derived.name, derived.formula] for each in self.derived):
            return derived.name
        quantities = [name for name in self._known if "_std" not in name]
        if self._any_name:
            names_used = formulas.mentioned(derived.formula) - {*self._constants, "t"}
            names_used -= set(re.findall(r"(\w+) *\(", derived.formula))
            quantities += sorted(filter(str.isidentifier, names_used - {*formulas.RESERVED}))
        others = [*["t"] * self._timed, *self._constants]
        names = [*quantities, *others, *self._in_scope]
        with errors_under("formula"):
            formula = time_functions.parse(derived.formula, tuple(dict.fromkeys(names)))
        used = formula.used
        for name in sorted(used - {*quantities, *others}):
            raise InputError(f"uses {name}, which is not a single number here", "formula")
        for name in sorted(used & set(quantities) & self._parameters):
            raise InputError(f"{name} is a quantity and also a parameter: rename that", "formula")
        self._check_calls(formula, {*quantities, "t"})
        if not used & {*quantities, *others * (not needs_quantity)}:
            raise InputError("uses no quantity; a known function belongs under guides", "formula")
        if self._at_finite_size and used & {*quantities}:
            cause = "the theory at a finite N gives the means of quantities, not of their formulas"
            raise InputError(f"{cause}. Show a quantity, or leave out its N", "formula")
        if derived.name in (*self._known, *used, "t", "run", "time"):
            raise InputError(f"{derived.name} is the name of a quantity: use another", "label")
        if derived.name in self._needs:
            raise InputError(f"two formulas have the name {derived.name}", "label")
        self._needs[derived.name] = used & set(quantities)
        self.derived.append([derived.name, derived.formula, sorted(used)])
        return derived.name
