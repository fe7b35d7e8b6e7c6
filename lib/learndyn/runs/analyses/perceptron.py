"""Analyses of the perceptron."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from learndyn.models.base import AnyCase, Count, Number, Numbers, Positive, Whole
from learndyn.models.limits import Cost
from learndyn.models.options import TOLERANCE, Options, TimedOptions, Tolerance
from learndyn.models.perceptron import Perceptron
from learndyn.models.power_laws import law_of
from learndyn.models.schedules.forms import PowerLaw, Schedule
from learndyn.runs.analyses.common import residual_error
from learndyn.runs.api import analyse
from learndyn.runs.registry.entries import Analyses, accurate, keys
from learndyn.runs.registry.perceptron import (
    ANY,
    CLUSTERS,
    DRIFT,
    FIXED_WORLD,
    HEBB,
    ON_A_SET,
    RATES,
    RESTRICTED,
    RULES,
    START,
    TAU,
    Need,
    needs,
    sampling,
)
from learndyn.theory.mean_field import budget

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import ArrayLike

ANALYSES = Analyses()


def _settles(model: Perceptron, options: Options) -> bool:
    if model.scale_free or model.normalise:
        return model.S0 > 0
    eta, gamma = model.timeline.eta, model.timeline.gamma
    return bool(model.rule.name == "hebb" and eta and gamma and gamma.constant)


SETTLING: Need = (
    "a scale-free rule or normalise, and a start with Q0 > R0^2; or Hebb with a constant decay",
    _settles,
)
MISJUDGING: Need = (
    "the optimal rule told the true rho, at eta = 1, with an assumed_flip up to 1/2",
    lambda m, o: (
        m.rule.name == "optimal" and m.scale_free and m.eta == 1 and m.assumed_flip(0) <= 0.5
    ),
)
PLAIN_START: Need = "Q0 = 0 and no decay", lambda m, o: not (m.Q0 or m.timeline.gamma)
LEARNING: Need = "a positive eta and time", lambda m, o: m.timeline.eta and o.t[-1]


@ANALYSES.add(
    run="theory.exact.noise_levels.run",
    gives="lambda_eff lambda_real",
    # Closed forms, or integrals of tau that are good to 1e-10.
    accuracy=accurate("lambda_eff lambda_real", absolute=1e-9),
    covers=FIXED_WORLD | ON_A_SET | DRIFT,
)
def noise_levels(model: Perceptron) -> xr.Dataset:
    """Return the teacher's ``lambda_real``, the fraction of wrong labels, and ``lambda_eff``.

    ``lambda_eff`` is the output noise under which the Hebb rule would generalise equally well.
    """
    return analyse(model, "noise_levels")


class TurningPointOptions(Options):
    horizon: Positive = 1e4
    """With a schedule, the time up to which to search."""


@ANALYSES.add(
    run="theory.exact.turning_point.run",
    seconds=0.05,
    gives="t_star E_g",
    # The root of a slope that is known to 1e-10; a shallow turn loses some digits.
    accuracy=accurate("t_star E_g", relative=1e-6),
    options=TurningPointOptions,
    covers=ON_A_SET,
    obstacle=needs(HEBB),
)
def turning_point(model: Perceptron, *, horizon: float = 1e4) -> xr.Dataset:
    """Return the first turning point of E_g in Hebbian learning.

    ``t_star`` is its time, ``E_g`` the error there, and ``kind`` is ``min`` or ``max``. If E_g
    never turns, ``kind`` is ``none`` and the numbers are NaN. Constant rates have a closed form;
    with a schedule, times up to ``horizon`` are searched.
    """
    return analyse(model, "turning_point", horizon=horizon)


class EarlyStoppingOptions(TimedOptions):
    tolerance: Tolerance = TOLERANCE
    """The error allowed in E_g, for rules other than Hebb's."""
    seed: Whole = 0
    """Fixes the samples, for rules other than Hebb's."""


def _is_even(rate: Schedule) -> bool:
    return rate.constant or isinstance(rate, PowerLaw)


def _early_stopping_obstacle(model: Perceptron, options: EarlyStoppingOptions) -> str | None:
    lacking = needs(RESTRICTED, LEARNING)(model, options)
    if not lacking and model.rule.name == "hebb" and sampling(options):
        return "it takes no tolerance or seed for the Hebb rule, which is exact"
    uneven = [key for key in ("eta", "gamma") if not _is_even(getattr(model.timeline, key))]
    if not lacking and model.rule.name != "hebb" and uneven:
        return f"it fits a smooth curve, so {uneven[0]} must be a number or a power law"
    return lacking


def _early_stopping_cost(model: Perceptron, options: EarlyStoppingOptions) -> Cost:
    exact = model.rule.name == "hebb"
    return (
        Cost() if exact else budget.cost(model, budget.searched(options.t[-1]), options.tolerance)
    )


@ANALYSES.add(
    run="theory.mean_field.early_stopping.run",
    seconds=0.1,
    gives="E_g_min t_min",
    # A search by values finds a minimum's place only to the square root of their error.
    accuracy=accurate("E_g_min", relative=1e-8) | accurate("t_min", relative=1e-4),
    options=EarlyStoppingOptions,
    covers=ON_A_SET,
    obstacle=_early_stopping_obstacle,
    cost=_early_stopping_cost,
)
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
    options = {"tolerance": tolerance, "seed": seed}
    given = {key: value for key, value in options.items() if value is not None}
    return analyse(model, "early_stopping", limits, t=horizon, **given)


@ANALYSES.add(
    run="theory.exact.asymptote.run",
    gives="E_g prefactor exponent",
    # Integrals are good to 1e-11, and cancel near a law's breakdown.
    accuracy=accurate("E_g prefactor", relative=1e-7) | accurate("exponent", relative=1e-15),
    options=TimedOptions,
    covers=(FIXED_WORLD | CLUSTERS) - TAU,
    obstacle=needs(("a case with a known power law", lambda m, o: law_of(m))),
)
def asymptote(model: Perceptron, t: ArrayLike = 1) -> xr.Dataset:
    """Return the ``prefactor`` and ``exponent`` of E_g = prefactor / t^exponent, and that ``E_g``.

    The prefactor is NaN where the law breaks down, as for a cut-off rule under too much noise.
    """
    return analyse(model, "asymptote", t=t)


ANALYSES.add(
    run="theory.polar.residual_error.run",
    seconds=0.02,
    gives="E_g",
    # A root of the equations' speed. An error below 2e-9 is given as 0.
    accuracy=accurate("E_g", relative=1e-6, absolute=2e-9),
    covers=(FIXED_WORLD | DRIFT) - keys("eta(t) rule.adaptation_rate"),
    obstacle=needs(SETTLING),
)(residual_error)


@ANALYSES.add(
    run="theory.exact.robustness.run",
    gives="flip_I_II flip_II_III",
    # The absolute tolerance of its integrals.
    accuracy=accurate("flip_I_II flip_II_III", absolute=2e-8),
    covers=START | RATES | RULES | keys("normalise teacher.flip"),
    obstacle=needs(MISJUDGING),
)
def robustness(model: Perceptron) -> xr.Dataset:
    """Return the true noise levels at which the optimal rule with its ``assumed_flip`` fails.

    Below ``flip_I_II`` the error falls to 0, and above ``flip_II_III`` it rises to 1/2.
    """
    return analyse(model, "robustness")


class ModulationOptions(Options):
    u: Numbers
    """The aligned field over the student's length."""
    rho: Annotated[Number, Field(gt=0, le=1)]
    """The cosine of the student's angle to the teacher."""


@ANALYSES.add(
    run="theory.exact.modulation.run",
    gives="F",
    # The rule's own formula, with exponentials of large arguments.
    accuracy=accurate("F", relative=1e-10, absolute=1e-14),
    options=ModulationOptions,
    covers=ANY | DRIFT,
)
def modulation(model: Perceptron, u: ArrayLike, rho: float) -> xr.Dataset:
    """Return the rule's ``F`` = f/sqrt(Q) at aligned fields u = h/sqrt(Q), with Q = Q0."""
    return analyse(model, "modulation", u=u, rho=rho)


class FiniteSizeOptions(TimedOptions):
    N: Count
    """The number of inputs; in a figure, by default that of `simulation`."""


@ANALYSES.add(
    run="theory.exact.finite_size.run",
    gives="Q R Q_std R_std",
    # Closed forms.
    accuracy=accurate("Q R Q_std R_std", relative=1e-13),
    options=FiniteSizeOptions,
    covers=START | RULES | keys("eta gamma"),
    obstacle=needs(HEBB, PLAIN_START),
)
def finite_size(model: Perceptron, t: ArrayLike, N: int) -> xr.Dataset:
    """Return the exact ``Q``, ``R``, ``Q_std`` and ``R_std`` of Hebbian learning from J = 0.

    They hold for N Gaussian inputs and a clean teacher, wherever t N is a whole number.
    """
    return analyse(model, "finite_size", t=t, N=N)


class OfflineOptions(TimedOptions):
    student: Annotated[Literal["bayes", "gibbs"], AnyCase] = "bayes"
    """The mean of all students that the examples allow, or one drawn from among them."""


@ANALYSES.add(
    run="theory.exact.offline.run",
    gives="E_g",
    # A root to 1e-13, of an integral that is exact to rounding.
    accuracy=accurate("E_g", relative=1e-10),
    options=OfflineOptions,
    covers=FIXED_WORLD - TAU - keys("teacher.wedge"),
)
def offline(model: Perceptron, t: ArrayLike, student: str = "bayes") -> xr.Dataset:
    """Return ``E_g`` of the ``bayes`` or ``gibbs`` student that keeps all t N examples."""
    return analyse(model, "offline", t=t, student=student)
