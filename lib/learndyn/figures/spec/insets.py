"""A panel's `inset`: a second, small panel inside it."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from learndyn.exceptions import InputError, errors_under
from learndyn.figures.layout import PLACES, Frame, spelt_as_place
from learndyn.figures.spec.sections import Layer
from learndyn.models.base import Fraction, Frozen, choose

KINDS = "curves", "scan", "histogram"
"""The kinds of panel that can be an inset."""


class Box(Frozen):
    """Validates an inset's place, given as fractions of its panel."""

    place: Annotated[tuple[Fraction, ...], Field(min_length=4, max_length=4)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        left, bottom, width, height = self.place
        if min(width, height) < 0.1 or max(left + width, bottom + height) > 1:
            cause = (
                "should be [left, bottom, width, height], inside the panel and at least 0.1 wide"
            )
            raise InputError(cause, "place")
        return self


def place_of(inset: Mapping[str, Any]) -> str | tuple[float, ...] | None:
    """Return the inset's `place`: a position as for a legend, four fractions, or None."""
    place = inset.get("place")
    if not isinstance(place, str):
        return place and Box(place=place).place
    with errors_under("place"):
        return choose("place", spelt_as_place(place), PLACES)


def keys_of(inset: Any, panel: Mapping[str, Any]) -> dict[str, Any]:
    """Return an inset's keys as a panel. One of the same kind inherits what the panel draws."""
    if not isinstance(inset, Mapping):
        raise InputError(f"should be keys and values, not {inset!r}")
    if "inset" in inset:
        raise InputError("an inset cannot hold another", "inset")
    own = {"plot": panel["plot"], **{key: item for key, item in inset.items() if key != "place"}}
    if str(own["plot"]).strip().lower() not in KINDS:
        raise InputError(f"an inset's plot is one of: {', '.join(KINDS)}", "plot")
    if str(own["plot"]).strip().lower() != str(panel["plot"]).strip().lower():
        return {"guides": None} | own  # the panel's guides are for other axes
    # The sections, such as `model`, are inherited as by a curve. The frame is the inset's own.
    skipped = {*Layer.model_fields, *Frame.model_fields, "inset"}
    return {k: v for k, v in panel.items() if k.partition(".")[0] not in skipped} | own
