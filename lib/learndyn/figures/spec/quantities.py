"""The quantities of ``show``: names, and formulas of them."""

from collections.abc import Collection, Sequence
from typing import Annotated, Any

from pydantic import PlainValidator

from learndyn.exceptions import InputError
from learndyn.figures.spec.requests import CurveRequest
from learndyn.figures.spec.scope import Expression
from learndyn.models.base import OneOrMore, Text, choose
from learndyn.models.functions import formula as formulas
from learndyn.runs.registry import lookup

SYMMETRIC = ("Q", "Q_std")
"""Matrices whose name stands for the entries on and above the diagonal."""

Requests = Sequence[Sequence[CurveRequest]]


class Derived(Expression):
    """A quantity that is computed from others, in each run before any mean is taken."""

    formula: str
    """Arithmetic on quantities, `t`, `parameters`, the model's numeric keys and `N`."""
    label: Text = ""
    """Its name on the axis, in the legend and in the CSV; by default the formula."""

    @property
    def text(self) -> str:
        return " ".join(self.formula.split())

    @property
    def name(self) -> str:
        return self.label or self.text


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


def _offer(request: CurveRequest, curve: Sequence[CurveRequest]) -> tuple[str, ...]:
    """Return a run's quantities. In a scan, those of its other points count too."""
    if request.at is None:
        return (*lookup.quantities(request), *request.later)
    points = [each for each in curve if each.at is not None]
    ends = request, points[0], points[-1]
    return tuple(dict.fromkeys(name for each in ends for name in lookup.quantities(each)))


class Shown:
    """What the runs of a panel offer. ``derived`` gathers the formulas, as a view holds them."""

    def __init__(self, curves: Requests) -> None:
        requests = [request for each in curves for request in each]
        self._offers = [
            (r, _offer(r, own)) for own in curves for r in own if r.method != "experiment"
        ]
        self._known = dict.fromkeys(
            name for request, offer in self._offers if request.source != "guide" for name in offer
        )
        self._open = len(self._offers) < len(requests) or not self._known
        """Whether any name may be right, as it is for data, and for an experiment until it runs."""
        self._constants = {name: None for request in requests for name in request.constants}
        self._parameters = {name for request in requests for name in request.parameters}
        self._in_scope = {name: None for request in requests[:1] for name in request.in_scope}
        self._timed = any(hasattr(request.options, "t") for request in requests)
        self._needs: dict[str, set[str]] = {}
        self.derived: list[Any] = []

    def spelt(self, names: Sequence[str | Derived], *key: str | int) -> list[str]:
        """Spell quantities as datasets do, and check that every run has at least one of them.

        The name of a vector or matrix stands for its entries.
        """
        spelt = []
        for i, name in enumerate(names):
            try:
                spelt += self._named(name) if isinstance(name, str) else [self._derived(name)]
            except InputError as error:
                raise error.under(*key, i) from None
        if len(set(spelt)) < len(spelt):
            raise InputError("names a quantity twice", *key)
        for request, offered in self._offers:
            if not any(self._needs.get(name, {name}) <= set(offered) for name in spelt):
                cause = f"'{request.method}' gives none of these, only {', '.join(offered)}"
                raise InputError(cause, *key)
        return spelt

    def _named(self, name: str) -> list[str]:
        try:
            return _entries(name, self._known) or [
                choose("quantity", name.replace(" ", ""), self._known)
            ]
        except InputError:
            if self._open and "[" not in name:
                return [name.strip()]
            raise

    def _derived(self, derived: Derived) -> str:
        quantities = [name for name in self._known if "_std" not in name]
        if self._open:
            quantities += sorted(
                name
                for name in formulas.mentioned(derived.text)
                if name.isidentifier() and name not in (*self._constants, *formulas.RESERVED, "t")
            )
        others = [*["t"] * self._timed, *self._constants]
        names = [*quantities, *others, *self._in_scope]
        try:
            used = formulas.parse(derived.text, tuple(dict.fromkeys(names))).used
        except InputError as error:
            raise error.under("formula") from None
        for name in sorted(used - {*quantities, *others}):
            raise InputError(f"uses {name}, which is not a single number here", "formula")
        for name in sorted(used & set(quantities) & self._parameters):
            raise InputError(f"{name} is a quantity and also a parameter: rename that", "formula")
        if not used & set(quantities):
            raise InputError("uses no quantity; a known function belongs under guides", "formula")
        if derived.name in (*self._known, *used, "t", "run", "time"):
            raise InputError(f"{derived.name} is the name of a quantity: use another", "label")
        if derived.name in self._needs:
            raise InputError(f"two formulas have the name {derived.name}", "label")
        self._needs[derived.name] = used & set(quantities)
        self.derived.append([derived.name, derived.text, sorted(used)])
        return derived.name
