"""The learning curves of a committee or a `Learner`, from the differential equations."""

import itertools
import warnings
from collections.abc import Iterator

import numpy as np
import xarray as xr

from learndyn.models.field_model import FieldModel
from learndyn.models.options import FieldTheoryOptions
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.closed_forms import ACCURACY
from learndyn.numerics.field_model import divergence, errors
from learndyn.numerics.field_model.errors import History
from learndyn.numerics.field_model.matching import matched
from learndyn.numerics.field_model.overlaps import Overlaps
from learndyn.numerics.field_model.sampled import check_measures
from learndyn.numerics.field_model.start import start_of
from learndyn.numerics.order_parameters import OdeState
from learndyn.numerics.quadrature.refinement import first_rule
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.theory.ode import error_estimates, stepping, symmetric_starts
from learndyn.theory.ode.error_estimates import Result
from learndyn.theory.ode.system import OdeSystem

VARIABLES = "E_g", "E_p", "E_tr", "E_task", "E_cluster", "Q", "R", "w", "bias"
DEFAULT_TOLERANCE = 4e-3
"""The relative error allowed with closed forms. A larger one would be visible in a figure."""
MAX_FACTOR = 100.0
"""The most that `tolerance` may loosen the ODE solver. More would lose tiny perturbations."""
FLOOR = 5
"""The smallest error that is reported, in units of the tolerance of one step."""
CHUNK = 1 << 20
"""The most overlaps held at once, before they are summed over the bands of the spectrum."""


def run(model: FieldModel, options: FieldTheoryOptions) -> xr.Dataset:
    """Return E_g, E_p and the overlaps at each time, with error estimates, by closed forms."""
    odes, t = OdeSystem.stages(model, _start(model, options)), np.union1d(0, options.t)
    if message := symmetric_starts.symmetry_warning(odes):
        warnings.warn(message, stacklevel=2)
    allowed = options.tolerance or DEFAULT_TOLERANCE
    for factor in sorted({min((options.tolerance or 0) / 1e-8, MAX_FACTOR) or 1.0, 1.0})[::-1]:
        result, control = (
            _result(model, odes, *_solve(odes, t, factor, control), options.match, factor)
            for control in (False, True)
        )
        if (error := error_estimates.relative_error(result, [control], VARIABLES)) <= allowed:
            break
    data = error_estimates.with_errors(result, [control], [*VARIABLES, "eta"])
    if error > allowed:
        warnings.warn(
            f"rounding errors decide the curve: they may move it by {error:.2g} of its largest "
            f"value, and the tolerance is {allowed:g}. Use a larger perturbation",
            stacklevel=2,
        )
    return data.sel(t=list(options.t))


def quadrature(model: FieldModel, options: FieldTheoryOptions) -> xr.Dataset:
    """Return the same variables as `run`, with the averages taken by quadrature."""
    start, t = _start(model, options), np.union1d(0, options.t)  # errors are relative to t = 0 too
    check_measures(model)
    warned = symmetric_starts.symmetry_warning(OdeSystem.stages(model, start, first_rule(model)))
    if warned:
        warnings.warn(warned, stacklevel=2)

    def compute(rule: QuadratureRule) -> Result:
        odes = OdeSystem.stages(model, start, rule)
        history, warning = _solve(odes, t)
        if not (warning or warned):
            warning = symmetric_starts.trapped_warning(model, history)
        return _result(model, odes, history, warning, options.match)

    data = error_estimates.by_quadrature(model, compute, VARIABLES, options.tolerance)
    return data.sel(t=list(options.t))


def _start(model: FieldModel, options: FieldTheoryOptions) -> OdeState:
    state = OdeState.initial(model)
    if options.from_run is None or options.N is None:
        return state
    return state._replace(
        c=start_of(model, options.N, options.seed, options.from_run, model.bands).gram()
    )


def _result(
    model: FieldModel,
    odes: list[OdeSystem],
    history: History,
    warning: str,
    match: bool,
    factor: float = 1,
) -> Result:
    """Return the variables of one solution, with the scale of each."""
    values, scales = errors.errors(model, history, odes[0].rule)
    ordered = matched(model, history.overlaps) if match else history.overlaps
    variables = errors.variables(values, "t") | ordered.variables(model, "t")
    scales |= ordered.scales(model.teacher_overlaps)._asdict()
    floor = FLOOR * factor * stepping.tolerance(odes, history.t[-1])
    if any(ode.model.local for ode in odes):
        # The local rate is a ratio of two numbers of the order of E_g. It is set to 0 once E_g is
        # below its floor, so the overlaps stop about sqrt(floor) away from the solution.
        floor, resolved = max(floor, ACCURACY), values["E_g"] > ACCURACY * scales["E_g"]
        variables["eta"] = "t", (eta := errors.rates(model, history, resolved))
        scales["eta"] = eta * scales["E_g"] / np.where(resolved, values["E_g"], 1)
        for name in "Q", "R":
            scales[name][~resolved] *= 10 / floor**0.5
    data = xr.Dataset(variables, coords={"t": history.t})
    return Result(data, *errors.extent(model, history), warning, floor, scales, history)


def _solve(
    odes: list[OdeSystem], t: Array, factor: float = 1.0, control: bool = False
) -> tuple[History, str]:
    """Return the student at each time, and a warning if it seems to be diverging at the end."""
    first, beta, warning = odes[0], odes[0].model.fraction, ""
    times = beta * np.round(t / beta) if beta else t
    chunk = max(CHUNK // first.state(first.start).c.size, 1)

    def solutions() -> Iterator[tuple[OdeSystem, int, Array]]:
        """Yield (system, index of the first time in t, y) in chunks. y is (times, entries)."""
        nonlocal warning
        if done := int(times.searchsorted(0, side="right")):
            yield first, 0, np.tile(first.start, (done, 1))
        for step, growth in stepping.steps(odes, times[-1], factor, control):
            stop = int(times.searchsorted(step.t, side="right"))
            for index in range(done, stop, chunk):
                yield step.ode, index, step.interpolate(times[index : min(index + chunk, stop)]).T
            done = stop
            if growth <= divergence.WARNING_GROWTH:
                warning = ""
            elif not warning:
                warning = divergence.warning(step.ode.model, step.t, "the theory")

    stage = np.searchsorted([ode.model.interval[0] for ode in odes], t, side="right") - 1
    spectra = np.array([(ode.eigenvalues, ode.test_eigenvalues) for ode in odes]).swapaxes(0, 1)
    parts, done = [], 0
    for _, group in itertools.groupby(solutions(), lambda s: (id(s[0].layout), s[1] // chunk)):
        (ode, *_), _, rows = zip(*group, strict=True)
        y = np.concatenate(rows)
        state, done = ode.state(y), done + len(y)
        if not ode.is_physical(y, 1e-4):
            raise stepping.unphysical(t[done - 1])
        covariances = map(state.covariance, spectra[:, stage[done - len(y) : done]])
        parts.append((*state.overlaps, *covariances))
    *overlaps, C, test_C = map(np.concatenate, zip(*parts, strict=True))
    return History(t, Overlaps(*overlaps), C, test_C), warning
