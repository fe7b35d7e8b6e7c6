"""Analyses of the committee machine, for N -> infinity.

All need erf or linear units, and plain descent at constant rates on fresh examples.
"""

import xarray as xr

from learndyn.api import analyse
from learndyn.models.committee import Committee


def fixed_points(model: Committee) -> xr.Dataset:
    """Return fixed points of the equations along ``point``, by rising ``E_g``.

    Each has ``Q``, ``R``, ``w``, the real parts of the Jacobian's ``eigenvalues``, the largest of
    them as ``escape_rate``, and the number of ``unstable_modes``. The search starts from the
    model's own start, the perfect student, and states with every number of specialised units. It
    can miss fixed points; those that differ only in the order or sign of units appear once.
    """
    return analyse(model, "fixed_points")


def relaxation(model: Committee) -> xr.Dataset:
    """Return the critical learning rate ``eta_c``, and the rates of approach to E_g = 0.

    ``lambda_1`` is the slowest eigenvalue of R and w, and ``lambda_2`` that of the students' parts
    outside the teachers' span, which turns positive at ``eta_c``. The overlaps converge as
    exp(``overlap_rate`` t), and E_g as exp(``E_g_rate`` t). ``relative_eta`` is eta/eta_c. The
    ``neutral_modes`` lead to other perfect students, and are left out of these rates.

    Raises:
        ValueError: No perfect student is a fixed point, as with noise, decay or too few units.
    """
    return analyse(model, "relaxation")


def plateau(model: Committee, *, students: str = "auto") -> xr.Dataset:
    """Return the fixed point at which no unit has specialised, described as in `fixed_points`.

    ``E_g`` is its height, and a deviation grows as exp(``escape_rate`` t). ``students`` picks the
    plateau with ``identical`` or ``distinct`` units; ``auto`` takes the one that Q0 leads to.

    Raises:
        SolverError: There is none, as at too large a rate.
    """
    return analyse(model, "plateau", students=students)


def plateau_length(
    model: Committee, *, level: float | None = None, horizon: float = 1e5
) -> xr.Dataset:
    """Return ``plateau_length``, the last time at which E_g falls through ``level``.

    By default the level is half of ``plateau_height``; both come with the result, as does
    ``escape_rate``. ``outcome`` is ``ends``, or else there is a warning and no finite length: inf
    for ``never``, and NaN for ``undecided`` (by t = ``horizon``) and ``skipped`` (E_g is never
    above the level).

    Raises:
        SolverError: The seed is so small that rounding errors decide the length.
    """
    return analyse(model, "plateau_length", level=level, horizon=horizon)
