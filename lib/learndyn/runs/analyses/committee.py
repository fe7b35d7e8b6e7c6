"""Analyses of the committee machine, for N -> infinity."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from learndyn.models.base import AnyCase, Count, Number, Positive, Whole
from learndyn.models.committee import Committee
from learndyn.models.functions.function import Function
from learndyn.models.limits import Cost
from learndyn.models.options import PATHS, FieldTheoryOptions, FiniteN, Options, Paths, TimedOptions
from learndyn.models.perfect_student import perfect_student
from learndyn.runs.analyses.common import FLOW_ACCURACY, FlowOptions, flow, offline, residual_error
from learndyn.runs.analyses.early_stopping import add_early_stopping
from learndyn.runs.api import analyse
from learndyn.runs.registry import finite_size
from learndyn.runs.registry.committee_keys import (
    ANY,
    AVERAGED,
    CONSTANT,
    PLAIN,
    averaging_operations,
)
from learndyn.runs.registry.entries import Analyses, accurate, keys
from learndyn.runs.registry.field_solvers import at_finite_size, on_fixed_set, velocity_operations

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import ArrayLike

ANALYSES = Analyses()

MAX_UNKNOWNS = 2000
"""The most order parameters allowed, as the cost grows with their cube. K = M = 35 fits."""

USUAL_LENGTH = 200
"""The length of a plateau times eta that is assumed when the cost of its paths is estimated."""

AT_A_FIXED_POINT = {"relative": 1e-6, "absolute": 1e-9}
"""The accuracy of E_g at a fixed point, where Newton's last step is at most 1e-7."""
EIGENVALUE = {"relative": 1e-6, "absolute": 1e-6}
"""The accuracy of an eigenvalue. The Jacobian comes from finite differences, so an eigenvalue below
1e-6 of the largest may be given as 0. The largest is at most about 1 if a student learns."""

COPYABLE = PLAIN | keys(
    "activation.hermite activation.function teacher_activation teacher_activation.hermite "
    "teacher_activation.function batch batch.fraction"
)
"""The model keys with which a student can still be an exact copy of the teacher."""

NO_LEVEL = "a level needs a positive E_g, which the correlation loss does not have"


def _why_no_steady_state(model: Committee, options: Options) -> str | None:
    if model.local:
        return "it needs constant rates"
    if not model.timeline.eta:
        return "eta is 0"
    unknowns = len(model.bands.values) * model.K * (model.K + 1 + 2 * model.teachers) // 2
    if (unknowns := unknowns + model.K * model.heads) > MAX_UNKNOWNS:
        return f"it takes {MAX_UNKNOWNS} order parameters at most, not {unknowns}"
    return None


def _why_no_fixed_points(model: Committee, options: Options) -> str | None:
    return "it needs smooth units" if model.g.kinked else _why_no_steady_state(model, options)


def _why_no_residual_error(model: Committee, options: Options) -> str | None:
    if model.start == "random":
        return "each random start may reach a state of its own; use an exact start"
    return _why_no_steady_state(model, options)


ANALYSES.add(
    run="theory.stability.residual_error.run",
    seconds=0.4,
    gives="E_g",
    # A fixed point or, where Newton's method cannot confirm one, a state that moves by 1e-6.
    accuracy=accurate("E_g", relative=1e-5, absolute=1e-9),
    covers=CONSTANT,
    unsupported_reason=_why_no_residual_error,
)(residual_error)
add_early_stopping(ANALYSES, on_fixed_set(AVERAGED))


@ANALYSES.add(
    run="theory.stability.fixed_points.run",
    seconds=2,
    gives="lowest_E_g highest_E_g",
    accuracy=accurate("lowest_E_g highest_E_g", **AT_A_FIXED_POINT),
    covers=COPYABLE,
    unsupported_reason=_why_no_fixed_points,
)
def fixed_points(model: Committee) -> xr.Dataset:
    """Return the fixed points of the equations of motion, in order of increasing ``E_g``.

    They lie along the dimension ``point``. Each has ``Q``, ``R``, ``w``, the real parts of the
    Jacobian's ``eigenvalues``, the largest of them as ``escape_rate``, and the number of
    ``unstable_modes``. The search starts from the model's initial state, from the perfect student,
    and from states with every number of specialised units. It can miss fixed points. Points that
    differ only in the order or sign of units appear once.
    """
    return analyse(model, "fixed_points")


def _why_no_relaxation(model: Committee, options: Options) -> str | None:
    if model.label_noise or model.timeline.gamma or model.timeline.gamma_w:
        return "with label noise or decay, E_g = 0 is no fixed point; see fixed_points"
    if not model.same_units:
        return "a student whose activation is not its teacher's never reaches E_g = 0"
    if reason := _why_no_fixed_points(model, options):
        return reason
    known = not isinstance(model.activation, Function)  # else its parity is found later
    student = perfect_student(model, model.g)
    return student if known and isinstance(student, str) else None


@ANALYSES.add(
    run="theory.stability.relaxation.run",
    seconds=0.015,
    gives="eta_c relative_eta lambda_1 lambda_2 overlap_rate E_g_rate",
    # The critical rate is a ratio of the Jacobian's entries, which are good to 1e-8.
    accuracy=accurate("eta_c relative_eta", relative=1e-6)
    | accurate("lambda_1 lambda_2 overlap_rate E_g_rate", **EIGENVALUE),
    covers=COPYABLE,
    unsupported_reason=_why_no_relaxation,
)
def relaxation(model: Committee) -> xr.Dataset:
    """Return the critical learning rate ``eta_c``, and the rates of approach to E_g = 0.

    ``lambda_1`` is the slowest eigenvalue of the linearised equations for R and w, and ``lambda_2``
    that for the students' parts outside the teachers' span, which turns positive at ``eta_c``. The
    overlaps converge as exp(``overlap_rate`` t), and E_g as exp(``E_g_rate`` t). ``relative_eta``
    is eta/eta_c. The ``neutral_modes`` lead to other perfect students, and are left out of these
    rates.

    Raises:
        ValueError: No perfect student is a fixed point, as with noise, decay or too few units.
    """
    return analyse(model, "relaxation")


class PlateauOptions(Options):
    students: Annotated[Literal["auto", "identical", "distinct"], AnyCase] = "auto"
    """Whether the units on the plateau are all the same vector; `auto` decides from Q0."""


def _why_no_plateau(model: Committee, options: Options) -> str | None:
    if model.g.linear or model.K == 1:
        return "only two or more non-linear units have a plateau"
    return _why_no_fixed_points(model, options)


@ANALYSES.add(
    run="theory.stability.plateau.run",
    seconds=0.03,
    gives="E_g escape_rate",
    accuracy=accurate("E_g", **AT_A_FIXED_POINT) | accurate("escape_rate", **EIGENVALUE),
    options=PlateauOptions,
    covers=CONSTANT,
    unsupported_reason=_why_no_plateau,
)
def plateau(model: Committee, *, students: str = "auto") -> xr.Dataset:
    """Return the plateau: the fixed point at which no unit has specialised.

    The result has the variables of `fixed_points`. ``E_g`` is the plateau's height, and a
    perturbation grows as exp(``escape_rate`` t). ``students`` selects the plateau with
    ``identical`` or ``distinct`` units; ``auto`` takes the one that Q0 leads to.

    Raises:
        SolverError: There is no plateau, for example because the rate is too large.
    """
    return analyse(model, "plateau", students=students)


class LengthOptions(Options):
    level: Positive | None = None
    """The plateau ends when E_g falls through this level; by default half the plateau's height."""
    horizon: Positive = 1e5
    """The time up to which to search."""


class SampledLengthOptions(LengthOptions):
    N: FiniteN | None = None
    """Give the distribution over runs at this N. For a random start, a figure takes it from
    `simulation`."""
    paths: Paths = PATHS
    """With `N`, the number of paths that are sampled."""
    seed: Whole = 0
    """With `N`, their random seed."""

    @property
    def gives(self) -> str:
        return "plateau_length plateau_height escape_rate" + " plateau_length_std" * bool(self.N)


def _length_cost(model: Committee, options: SampledLengthOptions) -> Cost:
    if not options.N:
        return Cost()
    duration = min(options.horizon, USUAL_LENGTH / model.timeline.eta.at(0))
    return finite_size.cost(model, duration, 0, options.paths, velocity_operations(model))


def _why_no_length(model: Committee, options: SampledLengthOptions) -> str | None:
    if options.N:
        solver = at_finite_size(CONSTANT)
        if reason := solver.refusal(model, FieldTheoryOptions(t=0, N=options.N)):
            return f"at a finite N {reason}"
    elif model.start == "random":
        return "each random start has its own length; give N, or simulate them with a level"
    elif options.paths != PATHS or options.seed:
        return "paths and seed mean nothing without N"
    if model.loss == "correlation":
        return NO_LEVEL
    return (_why_no_fixed_points if options.level else _why_no_plateau)(model, options)


@ANALYSES.add(
    run="theory.stability.plateau_length.run",
    seconds=1,
    gives="plateau_length plateau_height escape_rate",
    # SolverError is raised unless two integrations agree on the length to 1e-3.
    accuracy=accurate("plateau_length", relative=1e-3)
    | accurate("plateau_height", **AT_A_FIXED_POINT)
    | accurate("escape_rate", **EIGENVALUE),
    options=SampledLengthOptions,
    cost=_length_cost,
    covers=CONSTANT,
    unsupported_reason=_why_no_length,
)
def plateau_length(
    model: Committee,
    *,
    level: float | None = None,
    horizon: float = 1e5,
    N: int | None = None,
    paths: int = PATHS,
    seed: int = 0,
) -> xr.Dataset:
    """Return ``plateau_length``, the last time at which E_g falls through ``level``.

    By default the level is half of ``plateau_height``. The result includes both, and the
    ``escape_rate``. Its ``outcome`` is normally ``ends``. Any other outcome comes with a warning:
    ``never`` has an infinite length, while ``undecided`` (by t = ``horizon``) and ``skipped`` (E_g
    is never above the level) have NaN. If you give a level, a model without a plateau, such as a
    single unit, is accepted; its height and escape rate are NaN.

    With ``N``, the length is the mean over runs with that many inputs, from the ``paths`` of a
    diffusion. The result then has ``plateau_length_std``, and each path's length as
    ``plateau_length_paths``.

    Raises:
        SolverError: The perturbation is so small that rounding errors decide the length.
    """
    return analyse(
        model, "plateau_length", level=level, horizon=horizon, N=N, paths=paths, seed=seed
    )


class LawOptions(LengthOptions):
    N: Count | None = None
    """The number of inputs, which sets the size of the perturbation in a random start."""


def _why_no_law(model: Committee, options: LawOptions) -> str | None:
    if not (options.N if model.start == "random" else model.perturbation):
        return "it needs a perturbation, or a random start and N"
    if model.loss == "correlation":
        return NO_LEVEL
    return _why_no_plateau(model, options)


@ANALYSES.add(
    run="theory.stability.plateau_length.law",
    seconds=0.15,
    gives="plateau_length",
    # The law's constant has the error of a plateau that may be ten times as long.
    accuracy=accurate("plateau_length", relative=1e-2),
    options=LawOptions,
    covers=CONSTANT,
    unsupported_reason=_why_no_law,
)
def plateau_law(model: Committee, **options: float) -> xr.Dataset:
    """Return ``plateau_length`` = constant - ln|X|/escape rate, for a small perturbation X."""
    return analyse(model, "plateau_law", None, **options)


def _why_no_bound(model: Committee, options: Options) -> str | None:
    if not model.label_noise:
        return "it needs label noise"
    if not model.g.natural or model.K != model.M or 0 in model.teacher_weights:
        return "it needs K = M erf units, and a teacher that uses them all"
    student = perfect_student(model, model.g)
    return student if isinstance(student, str) else None


@ANALYSES.add(
    run="theory.exact.committee.cramer_rao",
    gives="E_g",
    accuracy=accurate("E_g", relative=1e-14),
    options=TimedOptions,
    covers=PLAIN | keys("natural batch batch.fraction eta(t) gamma(t) eta_w(t) gamma_w(t)"),
    unsupported_reason=_why_no_bound,
)
def cramer_rao(model: Committee, t: ArrayLike) -> xr.Dataset:
    """Return the Cramer-Rao lower bound on E_g, K sigma^2/(2 t), with sigma the label noise."""
    return analyse(model, "cramer_rao", t=t)


class OfflineOptions(TimedOptions):
    student: Annotated[Literal["minimiser"], AnyCase] = "minimiser"
    """`minimiser` has the lowest training loss with weight decay, where full batches end."""


def _why_no_minimiser(model: Committee, options: OfflineOptions) -> str | None:
    if model.K > 1 or model.M > 1:
        return "it needs K = 1 and M = 1"
    if not model.g.linear:
        return "it needs activation: linear, and a loss that is convex in that output"
    if not model.timeline.eta:
        return "eta is 0"
    smallest = model.alpha if model.restricted else options.t[0]
    if not model.timeline.gamma and (model.loss != "square" or smallest <= 1):
        return (
            "it needs gamma > 0, except for the square loss with more than N examples; otherwise "
            "there may be no minimiser, or many. A tiny gamma selects the shortest"
        )
    return None


ANALYSES.add(
    run="theory.exact.minimiser.run",
    seconds=0.1,
    gives="E_g E_p E_tr E_class Q[1,1] R[1,1]",
    # SolverError is raised unless two quadratures agree to 2e-4.
    accuracy=accurate("E_g E_p E_tr E_class Q R", relative=1e-3, absolute=1e-9),
    options=OfflineOptions,
    t_is_size=True,
    covers=keys(
        "K M alpha activation T v Q0 R0 perturbation start label_noise eta gamma batch "
        "batch.fraction teacher_activation teacher_activation.hermite teacher_activation.function "
        "teacher_bias target target.function loss loss.function order"
    ),
    unsupported_reason=_why_no_minimiser,
)(offline)


class TransferOptions(Options):
    x: Number = 0
    """The field at which the activation is evaluated."""


@ANALYSES.add(
    run="theory.exact.committee.transfer",
    gives="g tanh",
    # A sum of terms may cancel near a zero of g.
    accuracy=accurate("g tanh", relative=1e-12, absolute=1e-14),
    options=TransferOptions,
    covers=ANY,
)
def transfer(model: Committee, x: float) -> xr.Dataset:
    """Return the activation g(x) of a student unit, and tanh x for comparison."""
    return analyse(model, "transfer", x=x)


def _why_no_flow(model: Committee, options: Options) -> str | None:
    if not model.has_closed_forms:
        return "it needs erf or linear units, the same in student and teacher"
    if model.start == "random":
        return "it takes its symmetry from the start; give the first curve an exact one"
    return _why_no_fixed_points(model, options)


def _flow_cost(model: Committee, options: FlowOptions) -> Cost:
    evaluations = len(options.x) * len(options.y) * (100 + 10 * model.K * (model.K + model.M))
    return Cost(operations=evaluations * (5e5 + averaging_operations(model)))


ANALYSES.add(
    run="theory.flow.committee.run",
    gives="",
    accuracy=FLOW_ACCURACY,
    options=FlowOptions,
    covers=PLAIN | keys("normalise batch drift"),
    unsupported_reason=_why_no_flow,
    cost=_flow_cost,
)(flow)
