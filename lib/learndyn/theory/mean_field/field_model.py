"""The learning curves of a committee or a `Learner` by the mean-field method."""

import functools
import warnings
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
import xarray as xr

from learndyn.models.field_model import FieldModel
from learndyn.models.options import TOLERANCE, FieldTheoryOptions
from learndyn.numerics import examples
from learndyn.numerics.arrays import Array
from learndyn.numerics.field_model import divergence, errors, sampled
from learndyn.numerics.field_model.errors import History
from learndyn.numerics.field_model.matching import matched
from learndyn.numerics.field_model.overlaps import Overlaps
from learndyn.numerics.field_model.parts import example_of, parts_of, report_nan
from learndyn.numerics.field_model.start import start_of
from learndyn.numerics.learner import Parts
from learndyn.numerics.order_parameters import OdeState
from learndyn.numerics.quadrature import refinement
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.theory.mean_field.population import Copies, Population, Step
from learndyn.theory.mean_field.refinement import Values, converge
from learndyn.theory.mean_field.sweep import Sweeper
from learndyn.theory.ode import error_estimates, symmetric_starts
from learndyn.theory.ode.system import OdeSystem


class FieldCopies:
    """The `Network` for a committee or a `Learner`; from the start of a simulated run, if given."""

    def __init__(self, model: FieldModel, run: tuple[int, int, int] = (0, 0, 0)) -> None:
        self._model, self._start = model, start_of(model, *run, model.bands).spanned()
        self._usual_size = divergence.usual_size(model)
        self._parts = {id(stage): parts_of(stage, fast=True) for _, stage in model.stages}
        sampled.check_measures(model)

    def copies(self, count: int, random: np.random.Generator) -> Copies:
        model, (U, A, L), parts = self._model, self._start, self.parts(self._model.stages[0][1])
        J, B = np.concatenate([A, L], -1), np.pad(U, [(0, 0), (0, 0), (0, model.K)])
        needed, example = examples.uniforms_needed(parts.inputs, B) + 1, example_of(model)
        noise, *points = examples.sobol_points(needed, count, random)
        xi, components = examples.draw_inputs(parts.inputs, B, iter(points))
        y = examples.fields_along(B, xi)
        labels = examples.noisy_labels(parts.labels, example, y, components, noise)
        order = np.lexsort((labels, components))  # later draws are spread evenly along this order
        scales = parts.inputs.scales[components[order]] if model.mixture else np.zeros(0)
        *_, w, bias = Overlaps.initial(model)
        return Copies(J, B, xi.take(order, -1), labels[order], scales, example, w[None], bias)

    def parts(self, stage: FieldModel) -> Parts:
        return self._parts[id(stage)]

    def measure(self, population: Population, stage: FieldModel, tick: float) -> dict[str, Any]:
        student, K, arguments = population.work.student, stage.K, population.work[:3]
        student.overlaps[:] = population.overlaps()
        if np.isnan(E_tr := examples.mean_loss(self.parts(stage).loss, *arguments)):
            self._fail(population, stage)
        return {
            "Q": student.overlaps[:K, :K].copy(),
            "R": student.overlaps[:K, K:].copy(),
            "w": student.w[0].copy(),
            "bias": student.bias.copy(),
            "C": population.overlaps(stage.bands.values),
            "test_C": population.overlaps(stage.tested.bands.values),
            "E_tr": E_tr,
        }

    def growth(self, Q: Array, w: Array) -> float:
        return divergence.size(self._model, Q, w) / self._usual_size

    def _growth(self, population: Population) -> float:
        return self.growth(np.diag(np.sum(population.c**2, axis=(1, 2))), population.w)

    def check(self, population: Population, step: Step) -> None:
        if not self._growth(population) <= divergence.DIVERGED_GROWTH:
            raise divergence.failure(self._model, step.until, "the theory")

    def fail(self, population: Population, step: Step) -> NoReturn:
        self._fail(population, step.model)

    def _fail(self, population: Population, stage: FieldModel) -> NoReturn:
        diverging = not self._growth(population) <= divergence.WARNING_GROWTH
        report_nan(stage, population.work.student, population.example, diverging)
        raise divergence.failure(self._model, population.t, "the theory")


def history_of(t: Array, swept: Values) -> History:
    overlaps = Overlaps(*(swept[name] for name in Overlaps._fields))
    return History(t, overlaps, swept["C"], swept["test_C"])


def _has_closed_forms(model: FieldModel) -> bool:
    return all(stage.has_closed_forms for _, stage in model.stages)


def observables(model: FieldModel, t: Array, swept: Values) -> Values:
    """Return all quantities by one coarse quadrature, which is enough to judge their scatter."""
    history, rule = history_of(t, swept), None
    if not _has_closed_forms(model):
        rule = refinement.rounded(refinement.first_rule(model), *errors.extent(model, history))
        rule = replace(rule, level=1, scrambling=0, slopes=False)
    found = errors.errors(model, history, rule).values | sampled.roughly(model, history)
    log_Q = np.log(swept["Q"].diagonal(0, 1, 2).clip(1e-300))
    return found | history.overlaps._asdict() | {"E_tr": swept["E_tr"], "log_Q": log_Q}


def fresh_errors(model: FieldModel, history: History, tolerance: float) -> xr.Dataset:
    """Return the errors on new inputs, with the error estimates of their quadrature."""

    def compute(rule: QuadratureRule | None) -> error_estimates.Result:
        values, scales = errors.errors(model, history, rule)
        del values["E_tr"]
        data = xr.Dataset(errors.variables(values, "t"), coords={"t": history.t})
        return error_estimates.Result(
            data, *errors.extent(model, history), "", 1e-14, scales, history
        )

    names = "E_g", "E_p", "E_cluster"
    if _has_closed_forms(model):
        return error_estimates.with_errors(result := compute(None), [result], names)
    rule = replace(refinement.first_rule(model), slopes=False)
    return error_estimates.by_quadrature(model, compute, names, max(tolerance / 2, 1e-4), rule)


def warn_of_symmetry(model: FieldModel) -> None:
    """Warn if the start is symmetric, since the sampling then decides how the units part."""
    rule = None if _has_closed_forms(model) else refinement.first_rule(model)
    if symmetric_starts.symmetry_warning(OdeSystem.stages(model, OdeState.initial(model), rule)):
        warnings.warn(
            "some units start alike, so that sampling noise decides when they part. Set a "
            "perturbation, such as 0.1, or give them different rows of R0",
            stacklevel=3,
        )


def run(model: FieldModel, options: FieldTheoryOptions) -> xr.Dataset:
    """Return the errors and the overlaps at each time, each with its numerical error."""
    t, tolerance = np.array(options.t), options.tolerance or TOLERANCE
    network = FieldCopies(model, (options.N or 0, options.seed, options.from_run or 0))
    if options.from_run is None:
        warn_of_symmetry(model)
    sweeper = Sweeper(network, model, t, tolerance, options.seed)
    derive = functools.partial(observables, model, t)
    result = converge(sweeper.sweep, derive, sweeper.budget, tolerance)
    history = history_of(t, result.solution)
    if network.growth(history.overlaps.Q[-1], history.overlaps.w[-1]) > divergence.WARNING_GROWTH:
        warnings.warn(divergence.warning(model, t[-1], "the theory"), stacklevel=2)
    data = fresh_errors(model, history, tolerance).assign(E_tr=("t", result.values["E_tr"]))
    for name in list(data.data_vars.keys() & result.values.keys()):
        error = data.variables.get(f"{name}_error", 0.0) + 0 * data.variables[name]
        data[f"{name}_error"] = error + result.error(str(name))
    overlaps, spread = history.overlaps, Overlaps(*map(result.error, Overlaps._fields))
    if options.match:
        overlaps, spread = matched(model, overlaps), matched(model, spread, like=overlaps)
    spread = Overlaps(*map(np.abs, spread))
    data = data.assign(overlaps.variables(model, "t"))
    data = data.assign({f"{k}_error": v for k, v in spread.variables(model, "t").items()})
    data = data[sorted(data.data_vars, key=str)]
    return data.assign_attrs(steps=result.size.steps, copies=result.size.copies)
