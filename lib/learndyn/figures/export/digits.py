"""Refusing a number for the text whose digits its method does not support."""

import math
from typing import NamedTuple

from learndyn.exceptions import InputError
from learndyn.figures.export.rounding import last_place
from learndyn.figures.layout import Quoted

INTERPOLATION_MARGIN = 2
"""The gap between interpolations only estimates their error, so it counts this many times."""
WITH_TOLERANCE = ("mean-field", "quadrature", "early_stopping")
"""The methods whose error the key ``tolerance`` lowers."""


class Reading(NamedTuple):
    """A value of a series, and all that is known of its errors."""

    value: float
    stderr: float | None
    stated: float | None
    """The error that its method states, if it states one."""
    interpolation: float = 0.0

    @property
    def error(self) -> float | None:
        """The bound on the error apart from chance, if there is one."""
        if self.stated is None:
            return None
        total = self.stated + INTERPOLATION_MARGIN * self.interpolation
        return total if math.isfinite(total) else None


def _supported(value: float, error: float, most: int) -> int:
    """Return how many digits a value has whose last is right to half a unit, up to ``most``."""
    counts = range(1, most + 1)
    return max((n for n in counts if error <= 0.5 * 10.0 ** last_place(value, n)), default=0)


def check_digits(quoted: Quoted, reading: Reading, method: str, is_one_run: bool) -> None:
    """Raise `InputError`, with what to set, unless every digit that would be printed is right."""
    if quoted.source == "simulation":
        if reading.stderr is None and not is_one_run:
            raise InputError(
                f"a single run has no standard error, so no digit of {quoted.quantity} is assured. "
                "Set simulation.runs to 2 or more, or quote that run itself, as in quantity: "
                "E_g_run0"
            )
        if reading.stderr or reading.stated is None:  # it is printed with its standard error
            return
    error = reading.error
    if error is None and math.isfinite(reading.interpolation):
        cause = f"'{method}' states no error for {quoted.quantity} there"
        raise InputError(f"{cause}, so none of its digits is assured", "quantity")
    if error is not None and reading.value == reading.interpolation == 0:  # printed as 0 +- error
        return
    error = math.inf if error is None else error
    digits = _supported(reading.value, error, quoted.digits) if reading.value else 0
    if digits == quoted.digits:
        return
    found = f"{quoted.quantity} is {reading.value:.{quoted.digits}g} to within {error:.1e}"
    remedies = [f"set digits: {digits}"] * bool(digits)
    if INTERPOLATION_MARGIN * reading.interpolation > (reading.stated or 0):
        cause = f"the line has no point at {quoted.at[0]:g}, and too few around it"
        remedy = ", or ".join([*remedies, "raise the grid's points"])
        raise InputError(f"{cause} for {quoted.digits} digits ({found}): {remedy}", "at")
    remedies += ["set a smaller tolerance"] * (method in WITH_TOLERANCE)
    remedy = ", or ".join(remedies) or "quote a value that is further from 0"
    supports = f"only {digits} of {quoted.digits} digits" if digits else "no digit"
    raise InputError(f"'{method}' supports {supports}, since {found}: {remedy}", "digits")
