"""Rounding a number and its standard error to the digits that are printed."""

from decimal import Decimal


def _exponent(number: float, digits: int) -> int:
    """Return the power of ten of a number's first digit, once it is rounded to ``digits``."""
    return int(f"{number:.{digits - 1}e}".partition("e")[2])


def last_place(value: float, digits: int) -> int:
    """Return the power of ten of a number's last digit, once it is rounded to ``digits``."""
    return _exponent(value, digits) - digits + 1


def round_number(
    value: float, stderr: float | None, digits: int, error: float | None = None
) -> tuple[str, str | None, int]:
    """Round to ``digits`` significant digits, or to the first digit of a standard error.

    Return the value and its standard error as text, in units of 10**power, and then that power. The
    numerical ``error`` of a simulator's measurements is added to the standard error. An exact zero
    is ``0``. The power is non-zero for very small or large numbers, and wherever trailing zeros
    would otherwise look like significant digits.
    """
    if stderr:
        stderr += error or 0
        last = _exponent(stderr, 1)
        first = max(_exponent(round(value, -last) or stderr, 15), last)
    else:
        first, last = _exponent(value, digits), last_place(value, digits)
    power = first if not -5 < first < 5 or last > 0 else 0

    def written(number: float) -> str:
        if number == 0:
            return "0"
        return f"{Decimal(number).scaleb(-power):z.{max(power - last, 0)}f}"

    return written(value), None if stderr is None else written(stderr), power
