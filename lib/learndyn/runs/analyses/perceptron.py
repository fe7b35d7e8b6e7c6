"""Analyses of the perceptron."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from learndyn.models.base import AnyCase, Count, Number, Numbers, Positive
from learndyn.models.limits import Cost
from learndyn.models.options import Options, TimedOptions
from learndyn.models.perceptron import Perceptron
from learndyn.models.power_laws import law_of
from learndyn.runs.analyses.common import FLOW_ACCURACY, FlowOptions, flow, residual_error
from learndyn.runs.analyses.common import offline as offline
from learndyn.runs.analyses.early_stopping import add_early_stopping
from learndyn.runs.api import analyse
from learndyn.runs.registry.entries import Analyses, accurate, keys
from learndyn.runs.registry.perceptron import (
    ANY,
    CLUSTERS,
    DRIFT,
    FIXED_SET,
    HEBB,
    RATES,
    RULES,
    SAMPLED,
    START,
    STEADY_TEACHER,
    TAU,
    Need,
    needs,
)

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import ArrayLike

ANALYSES = Analyses()


def _has_residual_error(model: Perceptron, options: Options) -> bool:
    if model.scale_free or model.normalise:
        return model.S0 > 0
    eta, gamma = model.timeline.eta, model.timeline.gamma
    return bool(model.rule.name == "hebb" and eta and gamma and gamma.constant)


HAS_RESIDUAL_ERROR: Need = (
    "a scale-free rule or normalise, and a start with Q0 > R0^2; or Hebb with a constant decay",
    _has_residual_error,
)
ASSUMES_A_NOISE_LEVEL: Need = (
    "the optimal rule given the true rho, at eta = 1, with an assumed_flip up to 1/2",
    lambda m, o: (
        m.rule.name == "optimal" and m.scale_free and m.eta == 1 and m.assumed_flip(0) <= 0.5
    ),
)
ZERO_START: Need = "Q0 = 0 and no decay", lambda m, o: not (m.Q0 or m.timeline.gamma)


@ANALYSES.add(
    run="theory.exact.perceptron.noise_levels",
    gives="lambda_eff lambda_real",
    # Closed forms, or integrals of tau that are good to 1e-10.
    accuracy=accurate("lambda_eff lambda_real", absolute=1e-9),
    covers=STEADY_TEACHER | FIXED_SET | DRIFT,
)
def noise_levels(model: Perceptron) -> xr.Dataset:
    """Return the teacher's ``lambda_real``, the fraction of wrong labels, and ``lambda_eff``.

    ``lambda_eff`` is the output noise under which the Hebb rule would generalise equally well.
    """
    return analyse(model, "noise_levels")


class TurningPointOptions(Options):
    horizon: Positive = 1e4
    """The time up to which to search, if a rate follows a schedule."""


@ANALYSES.add(
    run="theory.exact.turning_point.run",
    seconds=0.05,
    gives="t_star E_g",
    # The zero of a slope that is known to 1e-10. A shallow extremum loses some digits.
    accuracy=accurate("t_star E_g", relative=1e-6),
    options=TurningPointOptions,
    covers=FIXED_SET,
    unsupported_reason=needs(HEBB),
)
def turning_point(model: Perceptron, *, horizon: float = 1e4) -> xr.Dataset:
    """Return the first turning point of E_g in Hebbian learning.

    ``t_star`` is its time, ``E_g`` the error there, and ``kind`` is ``min`` or ``max``. If E_g
    never turns, ``kind`` is ``none`` and the numbers are NaN. Constant rates have a closed form;
    with a schedule, times up to ``horizon`` are searched.
    """
    return analyse(model, "turning_point", horizon=horizon)


add_early_stopping(ANALYSES, SAMPLED)


@ANALYSES.add(
    run="theory.exact.asymptote.run",
    gives="E_g prefactor exponent",
    # Integrals are good to 1e-11, and cancel near a law's breakdown.
    accuracy=accurate("E_g prefactor", relative=1e-7) | accurate("exponent", relative=1e-15),
    options=TimedOptions,
    covers=(STEADY_TEACHER | CLUSTERS) - TAU,
    unsupported_reason=needs(("a case with a known power law", lambda m, o: law_of(m))),
)
def asymptote(model: Perceptron, t: ArrayLike = 1) -> xr.Dataset:
    """Return the power law E_g = ``prefactor`` / t^``exponent`` at late times, and its value at t.

    The prefactor is NaN where the law breaks down, as for a cut-off rule under too much noise.
    """
    return analyse(model, "asymptote", t=t)


ANALYSES.add(
    run="theory.polar.residual_error.run",
    seconds=0.02,
    gives="E_g",
    # A zero of d rho/dt. An error below 2e-9 is given as 0.
    accuracy=accurate("E_g", relative=1e-6, absolute=2e-9),
    covers=(STEADY_TEACHER | DRIFT) - keys("eta(t) rule.adaptation_rate"),
    unsupported_reason=needs(HAS_RESIDUAL_ERROR),
)(residual_error)


@ANALYSES.add(
    run="theory.exact.perceptron.robustness",
    gives="flip_I_II flip_II_III",
    # The absolute tolerance of its integrals.
    accuracy=accurate("flip_I_II flip_II_III", absolute=2e-8),
    covers=START | RATES | RULES | keys("normalise teacher.flip"),
    unsupported_reason=needs(ASSUMES_A_NOISE_LEVEL),
)
def robustness(model: Perceptron) -> xr.Dataset:
    """Return the true flip rates at which the optimal rule fails, given its ``assumed_flip``.

    Below ``flip_I_II``, E_g falls to 0. Between the two levels a residual error remains. Above
    ``flip_II_III``, E_g rises to 1/2.
    """
    return analyse(model, "robustness")


class ModulationOptions(Options):
    u: Numbers
    """The values of u = h/sqrt(Q), where h is the student's field times the label."""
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
    """Return the learning rule's ``F`` = f/sqrt(Q) at u = (field times label)/sqrt(Q).

    Q is Q0; or 1 if Q0 = 0; or rho^2 if the rule uses sqrt(Q) for rho.
    """
    return analyse(model, "modulation", u=u, rho=rho)


class FiniteSizeOptions(TimedOptions):
    N: Count
    """The number of inputs; in a figure, by default that of `simulation`."""


@ANALYSES.add(
    run="theory.exact.perceptron.finite_size",
    gives="Q R Q_std R_std",
    # Closed forms.
    accuracy=accurate("Q R Q_std R_std", relative=1e-13),
    options=FiniteSizeOptions,
    covers=START | RULES | keys("eta gamma"),
    unsupported_reason=needs(HEBB, ZERO_START),
)
def finite_size(model: Perceptron, t: ArrayLike, N: int) -> xr.Dataset:
    """Return the exact means and standard deviations of Q and R for the Hebb rule at finite N.

    They are ``Q``, ``R``, ``Q_std`` and ``R_std``, over runs that start from J = 0. They hold for N
    Gaussian inputs and a clean teacher, at times for which t N is a whole number.
    """
    return analyse(model, "finite_size", t=t, N=N)


class OfflineOptions(TimedOptions):
    student: Annotated[Literal["bayes", "gibbs", "stability"], AnyCase] = "bayes"
    """`bayes` is the mean of the posterior over students, and `gibbs` is one sample from it.
    `stability` is the perceptron of maximum stability."""


ANALYSES.add(
    run="theory.exact.offline.run",
    gives="E_g",
    # Roots to 1e-13, of integrals that are exact to rounding.
    accuracy=accurate("E_g", relative=1e-10),
    options=OfflineOptions,
    t_is_size=True,
    covers=(STEADY_TEACHER | FIXED_SET | keys("order batch batch.fraction"))
    - TAU
    - keys("teacher.wedge"),
)(offline)


ANALYSES.add(
    run="theory.flow.perceptron.run",
    gives="",
    accuracy=FLOW_ACCURACY,
    options=FlowOptions,
    covers=(STEADY_TEACHER | DRIFT) - keys("eta(t) gamma(t) normalise rule.adaptation_rate"),
    cost=lambda model, options: Cost(operations=2e7 * len(options.x) * len(options.y)),
)(flow)
