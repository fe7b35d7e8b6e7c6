"""Rounding a number and its standard error to the digits that are printed."""

from decimal import Decimal
from typing import NamedTuple


class Rounded(NamedTuple):
    """Decimal strings for the value and its standard error, both in units of 10**power."""

    value: str
    stderr: str | None
    power: int


def _exponent(number: float, digits: int) -> int:
    """Return the power of ten of a number's first digit, once it is rounded to so many."""
    return int(f"{number:.{digits - 1}e}".partition("e")[2])


def round_number(value: float, stderr: float | None, digits: int) -> Rounded:
    """Round to significant digits, but so that a standard error shows one or two digits.

    An exact zero is ``0``. A power of ten is used for very small or large numbers, and wherever
    trailing zeros would otherwise look like significant digits.
    """
    first = _exponent(max(abs(value), stderr or 0), digits)
    last = first - digits + 1
    if stderr:
        last = max(min(last, _exponent(stderr, 1)), _exponent(stderr, 2) - 1)
    power = first if not -5 < first < 5 or last > 0 else 0

    def written(number: float) -> str:
        if number == 0:
            return "0"
        return f"{Decimal(number).scaleb(-power):z.{max(power - last, 0)}f}"

    return Rounded(written(value), None if stderr is None else written(stderr), power)
