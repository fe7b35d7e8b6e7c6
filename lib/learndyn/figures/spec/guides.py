"""Guides that are a function of the user's, and so need no run."""

from collections.abc import Mapping, Sequence
from typing import Any

from learndyn.figures.layout import Guide
from learndyn.figures.spec.requests import Requester, is_function
from learndyn.models.base import Frozen, Number, Text
from learndyn.models.functions.function import Function, check_braces


class OwnGuide(Function):
    """A guide that is a formula, or your function of the abscissa."""

    takes = ("x",)

    label: Text = ""
    """Its name in the legend."""


class _Own(Frozen):
    parameters: dict[str, Number]


def own_guides(points: Sequence[Requester], variable: str, x: Sequence[float] = ()) -> list[Guide]:
    """Return the guides of a curve, as functions of the abscissa ``variable``.

    ``points`` holds the curve at each x or, if x changes nothing in it, just once. Without x, the
    guide spans whatever its panel draws.
    """
    found = []
    for i, values in enumerate(points[0].sections["guides"] or ()):
        if is_function(values):
            each = [_guide(point, values, variable, i) for point in points]
            constants = {name: [c[name] for _, c in each] for name in each[0][1]}
            function = each[0][0].describe()
            label, function["parameters"] = function.pop("label"), {}
            same = {n: v[0] for n, v in constants.items() if v.count(v[0]) == len(v)}
            found.append(
                Guide(label=label, of=function, variable=variable, x=x, constants=constants | same)
            )
    return found


def _guide(
    point: Requester, values: Mapping[str, Any], variable: str, i: int
) -> tuple[OwnGuide, dict[str, float]]:
    with point.blamed():
        check_braces(values, "guides", i)
        given = {key: point.scope.resolved(item, "guides", i, key) for key, item in values.items()}
    text = given.get("formula")
    with point.blamed("guides", i):
        if text is None:
            guide = OwnGuide.parse(given)
            return guide, guide.parameters
        # Its names are checked here, since the abscissa has the panel's name for it.
        guide = OwnGuide.parse(given | {"formula": "0", "parameters": {}})
        numbers = _Own(parameters=given.get("parameters") or {}).parameters
    text = " ".join(str(text).split())
    timed = {"t": point.moments()[-1]} if variable != "t" and point.sections["time"] else {}
    with point.blamed():
        used = point.scope.formula(text, (variable, *numbers, *timed), "guides", i).used
        known = timed | numbers
        constants = {
            name: known[name] if name in known else point.scope.value(name, "guides", i, "formula")
            for name in sorted(used - {variable})
        }
    return guide.model_construct(None, **dict(guide) | {"formula": text}), constants
