"""Guides (thin lines for comparison) that are the user's formula or function, and need no job."""

from collections.abc import Mapping, Sequence
from typing import Any

from learndyn.figures.layout import Guide
from learndyn.figures.spec.requests import RequestBuilder, SingleKeys, is_function
from learndyn.models.base import Text
from learndyn.models.functions.function import Function, check_braces


class OwnGuide(Function):
    """A guide that is a formula, or your function of the position on the x axis."""

    takes = ("x",)

    label: Text = ""
    """Its name in the legend."""


def own_guides(
    points: Sequence[RequestBuilder],
    variable: str,
    x: Sequence[float] = (),
    only: int | None = None,
) -> list[Guide]:
    """Return a curve's guides that are functions of ``variable``, the name of the x axis.

    ``points`` has the curve's settings at each x, or only once if they do not depend on x. If ``x``
    is empty, the guide is drawn across the whole panel. ``only`` selects one guide by its index.
    """
    found = []
    for i, values in enumerate(points[0].sections["guides"] or ()):
        if is_function(values) and only in (None, i):
            each = [_guide(point, values, variable, i) for point in points]
            constants: dict[str, Any] = {name: [c[name] for _, c in each] for name in each[0][1]}
            function = each[0][0].describe()
            label, function["parameters"] = function.pop("label"), {}
            same = {n: v[0] for n, v in constants.items() if v.count(v[0]) == len(v)}
            constants |= same
            guide = Guide(label=label, of=function, variable=variable, x=x, constants=constants)
            found.append(guide)
    return found


def _guide(
    point: RequestBuilder, values: Mapping[str, Any], variable: str, i: int
) -> tuple[OwnGuide, dict[str, float]]:
    with point.locate_errors():
        check_braces(values, "guides", i)
        given = {key: point.scope.resolved(item, "guides", i, key) for key, item in values.items()}
    text = given.get("formula")
    with point.locate_errors("guides", i):
        if text is None:
            guide = OwnGuide.parse(given)
            return guide, guide.parameters
        # The formula is checked below, since the name of its variable depends on the panel.
        guide = OwnGuide.parse(given | {"formula": "0", "parameters": {}})
        numbers = SingleKeys(parameters=given.get("parameters") or {}).parameters
    text = " ".join(str(text).split())
    timed = {"t": point.listed_times()[-1]} if variable != "t" and point.sections["time"] else {}
    with point.locate_errors():
        used = point.scope.formula(text, (variable, *numbers, *timed), "guides", i).used
        known = timed | numbers
        constants = {
            name: known[name] if name in known else point.scope.value(name, "guides", i, "formula")
            for name in sorted(used - {variable})
        }
    return guide.model_construct(None, **dict(guide) | {"formula": text}), constants
