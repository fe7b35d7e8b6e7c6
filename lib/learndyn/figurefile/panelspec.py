"""What all kinds of panel have in common."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from learndyn.catalogue import lookup
from learndyn.exceptions import InputError, Key
from learndyn.figurefile.requester import CurveRequest, Requester
from learndyn.figurefile.sections import SECTIONS, Layer, Path
from learndyn.models.base import OneOrMore, Text, choose
from learndyn.plots.layout import Frame, Line

Names = Annotated[tuple[str, ...], OneOrMore]
Sweep = dict[str, Annotated[tuple[Any, ...], OneOrMore]]


def path_of(key: str) -> Path:
    """Return the place that a key of ``sweep`` or ``vary`` names; the section may be left out."""
    parts = tuple(key.split("."))
    if parts[0] in SECTIONS:
        return parts
    return ("simulation" if key in ("N", "runs", "seed", "inputs") else "model", *parts)


class CurveSpec(Layer):
    """One entry of a panel's `curves`."""

    label: Text | None = None
    """Its name in the legend; by default, what it overrides."""
    line: Line | None = None
    """The dashes of its theory."""
    sweep: Sweep = {}  # noqa: RUF012
    """As a panel's `sweep`, for this entry alone."""


class PanelSpec(Layer, Frame):
    """The keys of every panel."""

    plot: str
    """The kind of panel."""
    curves: Annotated[tuple[CurveSpec, ...], OneOrMore] = ({},)  # type: ignore[assignment]
    """The curves, each with its own overrides; by default there is one."""
    sweep: Sweep = {}  # noqa: RUF012
    """Dotted keys, each with a list of values: every curve is drawn for every combination."""

    def cells(self, curve: Any) -> int:
        """Return the points of parameters at which one curve is computed, if it has a grid."""
        return 0

    def requests(self, requester: Requester, curve: Any) -> list[CurveRequest]:
        """Return the runs that one curve needs."""
        raise NotImplementedError

    def views(
        self, curves: Sequence[Sequence[CurveRequest]], where: Key
    ) -> Sequence[Mapping[str, object]]:
        """Return the options for drawing, once for each pair of axes that this panel becomes."""
        raise NotImplementedError


def shown(
    names: Sequence[str], curves: Sequence[Sequence[CurveRequest]], *key: str | int
) -> list[str]:
    """Spell quantities as datasets do, and check that every run has at least one of them.

    The name of a vector or matrix stands for all its entries.
    """
    offers = [(request, lookup.quantities(request)) for requests in curves for request in requests]
    known = dict.fromkeys(
        name for request, offered in offers if request.source != "guide" for name in offered
    )
    spelt = []
    for i, name in enumerate(names):
        entries = [each for each in known if each.lower().startswith(f"{name.lower()}[")]
        try:
            spelt += entries or [choose("quantity", name.replace(" ", ""), known)]
        except InputError as error:
            raise error.under(*key, i) from None
    if len(set(spelt)) < len(spelt):
        raise InputError("names a quantity twice", *key)
    for request, offered in offers:
        if not set(spelt) & set(offered):
            method = request.method
            raise InputError(f"'{method}' gives none of these, only {', '.join(offered)}", *key)
    return spelt
