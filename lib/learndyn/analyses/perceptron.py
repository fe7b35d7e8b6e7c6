"""Analyses of the perceptron."""

from collections.abc import Mapping

import xarray as xr
from numpy.typing import ArrayLike

from learndyn.api import analyse
from learndyn.models.perceptron import Perceptron


def noise_levels(model: Perceptron) -> xr.Dataset:
    """Return the teacher's ``lambda_real``, the fraction of wrong labels, and ``lambda_eff``.

    ``lambda_eff`` is the output noise under which the Hebb rule would generalise equally well.
    """
    return analyse(model, "noise_levels")


def turning_point(model: Perceptron, *, horizon: float = 1e4) -> xr.Dataset:
    """Return the first turning point of E_g in Hebbian learning.

    ``t_star`` is its time, ``E_g`` the error there, and ``kind`` is ``min`` or ``max``. If E_g
    never turns, ``kind`` is ``none`` and the numbers are NaN. Constant rates have a closed form;
    with a schedule, times up to ``horizon`` are searched.
    """
    return analyse(model, "turning_point", horizon=horizon)


def early_stopping(
    model: Perceptron,
    horizon: float,
    *,
    tolerance: float | None = None,
    seed: int | None = None,
    limits: Mapping[str, float] | None = None,
) -> xr.Dataset:
    """Return ``E_g_min``, the lowest E_g on a restricted set up to ``horizon``, and its ``t_min``.

    Each comes with its error, as ``E_g_min_error`` and ``t_min_error``. If E_g does not clearly
    rise again by the horizon, there is a warning and the numbers are NaN. ``tolerance`` and
    ``seed`` are those of `solve`, for rules other than Hebb's, whose solution is exact;
    so are ``limits``.
    """
    sampling = {"tolerance": tolerance, "seed": seed}
    given = {key: value for key, value in sampling.items() if value is not None}
    return analyse(model, "early_stopping", limits, t=horizon, **given)


def asymptote(model: Perceptron, t: ArrayLike = 1) -> xr.Dataset:
    """Return the ``prefactor`` and ``exponent`` of E_g = prefactor / t^exponent, and that ``E_g``.

    The prefactor is NaN where the law breaks down, as for a cut-off rule under too much noise.
    """
    return analyse(model, "asymptote", t=t)


def residual_error(model: Perceptron) -> xr.Dataset:
    """Return the limit of ``E_g`` at a constant rate, for a scale-free rule or with `normalise`."""
    return analyse(model, "residual_error")


def robustness(model: Perceptron) -> xr.Dataset:
    """Return the true noise levels at which the optimal rule with its ``assumed_flip`` fails.

    Below ``flip_I_II`` the error falls to 0, and above ``flip_II_III`` it rises to 1/2.
    """
    return analyse(model, "robustness")


def modulation(model: Perceptron, u: ArrayLike, rho: float) -> xr.Dataset:
    """Return the rule's ``F`` = f/sqrt(Q) at aligned fields u = h/sqrt(Q), with Q = Q0."""
    return analyse(model, "modulation", u=u, rho=rho)


def finite_size(model: Perceptron, t: ArrayLike, N: int) -> xr.Dataset:
    """Return the exact ``Q``, ``R``, ``Q_std`` and ``R_std`` of Hebbian learning from J = 0.

    They hold for N Gaussian inputs and a clean teacher, wherever t N is a whole number.
    """
    return analyse(model, "finite_size", t=t, N=N)


def offline(model: Perceptron, t: ArrayLike, student: str = "bayes") -> xr.Dataset:
    """Return ``E_g`` of the ``bayes`` or ``gibbs`` student that keeps all t N examples."""
    return analyse(model, "offline", t=t, student=student)
