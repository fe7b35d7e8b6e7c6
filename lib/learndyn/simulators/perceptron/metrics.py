"""What is measured of a perceptron in one run, and the dataset of all runs."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from scipy import special

from learndyn.exceptions import DivergenceError, SolverError
from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import NO_CLUSTERS, Perceptron
from learndyn.numerics.arrays import Array
from learndyn.numerics.learner import Student
from learndyn.numerics.perceptron.errors import Students, estimates, teacher_levels
from learndyn.numerics.perceptron.rules import compile_rule
from learndyn.simulators.plan import Plan, Stage
from learndyn.simulators.step import Bounds
from learndyn.simulators.training import Mark, Metrics, Trainer


def _edges(centres: tuple[float, ...]) -> Array:
    half = (centres[-1] - centres[0]) / (len(centres) - 1) / 2
    return np.linspace(centres[0] - half, centres[-1] + half, len(centres) + 1)


class PerceptronMetrics(Metrics):
    """Records R = J.B, the length S of J orthogonal to B, and J's overlap D with the clusters.

    If Q leaves the bounds under a ``scale_free`` learning rule, J is rescaled, and lengths are then
    counted in units of exp(log_unit).
    """

    bounds = Bounds(1e-200, 1e200, 1)

    def __init__(
        self, plan: Plan, trainer: Trainer, marks: Sequence[Mark], scale_free: bool
    ) -> None:
        self._plan, self._trainer, self.marks, self._scale_free = plan, trainer, marks, scale_free
        self._stage = plan.stages[0].model
        self._rescaled_at, self._log_units = [0], [0.0]
        self._values: dict[str, list[Any]] = defaultdict(list)

    def begin_stage(self, stage: Stage) -> None:
        before, self._stage = self._stage, stage.model
        if stage.model.adaptive and not stage.model.keeps_estimate_of(before):
            self._trainer.student.estimate[0] = stage.model.assumed_flip(stage.model.interval[0])

    def out_of_bounds(self, update: int) -> None:
        J, t = self._trainer.student.J, (update - 1) / self._plan.updates_per_time
        with np.errstate(all="ignore"):
            Q = float(np.sum(J * J))
        if not (self._scale_free and 0 < Q < math.inf):
            kind = SolverError if Q < 1 else DivergenceError
            raise kind(f"Q = {Q:.3g} at t = {t:.6g} is leaving the range of floating point")
        J /= math.sqrt(Q)
        self._rescaled_at.append(update)
        self._log_units.append(self._log_units[-1] + math.log(Q) / 2)

    def failure(self, stage: Stage, t: float) -> Exception:
        compile_rule(stage.model).fail(*self._trainer.example.arguments)

    def measure(self, marks: Sequence[Mark], students: Student) -> None:
        J, B, size = students.J[:, 0], students.B, np.abs(students.J).max(axis=(1, 2))
        for n in np.flatnonzero((size != 0) & ~((size > 1e-280) & (size < 1e280))):
            cause = f"left the range of floating point by t = {marks[int(n)].t:g}"
            raise (SolverError if size[n] < 1 else DivergenceError)(f"the student's length {cause}")
        scaled = J / np.where(size, size, 1)[:, None]  # so that no square overflows
        R, D = (np.sum(scaled * B[:, n], axis=1) for n in (0, -1))
        S = np.sqrt(np.sum((scaled - R[:, None] * B[:, 0]) ** 2, axis=1))
        latest = np.searchsorted(self._rescaled_at, [update for update, _ in marks], "right") - 1
        log_unit = np.array(self._log_units)[latest]
        self._add(R=R * size, S=S * size, D=D * size)
        self._add(Lambda=students.estimate[:, 0], log_unit=log_unit)
        if self._plan.model.restricted:
            x, y, labels = self._trainer.training_set(J)
            for fields, unit in zip(x, log_unit, strict=True):
                self._measure_training_set(fields, y[0], labels, unit)

    def _add(self, **values: Any) -> None:
        """Append arrays, each with a first axis of times."""
        for name, value in values.items():
            self._values[name].append(value)

    def _measure_training_set(self, x: Array, y: Array, labels: Array, log_unit: float) -> None:
        """Record the training error and, if asked, histograms of the fields. All have shape (p,).

        A field of 0, which AdaTron leaves on its last example, is not counted as a mistake, however
        it rounds.
        """
        options = self._plan.options
        self._add(E_tr=[np.mean(x * labels < -1e-13 * np.abs(x).max())])
        if options.x is None:
            return
        edges = _edges(options.x)
        with np.errstate(over="ignore"):
            x = x * np.exp(log_unit)
        for name, fields in ("density", x), ("aligned_density", x * labels):
            self._add(**{name: [np.histogram(fields, edges)[0] / (len(x) * np.diff(edges))]})
        if options.y is not None:
            bins = np.array([-np.inf, *edges, np.inf]), _edges(options.y), np.arange(-2, 3, 2)
            counts = np.histogramdd((np.nan_to_num(x), y, labels), bins)[0]
            with np.errstate(invalid="ignore"):
                shares = counts[1:-1] / counts.sum(axis=0)
            self._add(conditional_density=[shares / np.diff(edges)[:, None, None]])

    def result(self) -> dict[str, Any]:
        return {name: np.concatenate(parts) for name, parts in self._values.items()}


def dataset(model: Perceptron, options: SimulationOptions, runs: Mapping[str, Array]) -> xr.Dataset:
    """Return the dataset of all runs. E_g and E_p are computed from the measured overlaps."""
    t, R = np.array(options.t), runs["R"]
    students = Students(model, t, R, runs["S"], runs["D"], runs["log_unit"])
    undefined = 0 * students.length
    curves = students.curves()
    if model.restricted:
        curves["E_tr"] = runs["E_tr"] + undefined
    curves |= estimates(model, t, runs["Lambda"])
    variables: dict[str, Any] = {name: (("run", "t"), values) for name, values in curves.items()}
    variables |= teacher_levels(model, t)
    variables |= {"run": ("run", np.arange(options.runs)), "t": ("t", t)}
    if options.x is not None:
        density = (
            runs["density"] if model.restricted else _density_on_new_inputs(students, options.x)
        )
        variables["density"] = ("run", "t", "x"), density + undefined[..., None]
        variables["x"] = "x", np.array(options.x)
        if model.restricted:
            aligned = runs["aligned_density"] + undefined[..., None]
            variables["aligned_density"] = ("run", "t", "x"), aligned
        if options.y is not None:
            y = np.array(options.y)
            given = (
                runs["conditional_density"]
                if model.restricted
                else _conditional_density_on_new_inputs(students, options.x, y)
            )
            variables["conditional_density"] = (
                ("run", "t", "x", "y", "T"),
                given + undefined[..., None, None, None],
            )
            variables |= {"y": ("y", y), "T": ("T", np.array([-1, 1]))}
    return xr.Dataset(variables, attrs={"N": options.N, "inputs": options.inputs})


def _conditional_density_on_new_inputs(
    students: Students, centres: tuple[float, ...], y: Array
) -> Array:
    """Return the binned density P(x | y) on new inputs, repeated along a last axis of 2 labels."""
    clusters, edges = students.model.clusters or NO_CLUSTERS, _edges(centres)[:, None]
    R, S, D = (
        students.scaled(each)[..., None, None] for each in (students.R, students.S, students.D)
    )
    m, b = clusters.separation, clusters.separation * clusters.alignment
    with np.errstate(divide="ignore", invalid="ignore"):
        below = sum(
            special.expit(2 * side * b * y)
            * special.ndtr((edges - side * m * D - R * (y - side * b)) / S)
            for side in (1, -1)
        )
    return np.stack([np.diff(below, axis=-2) / np.diff(edges, axis=0)] * 2, axis=-1)


def _density_on_new_inputs(students: Students, centres: tuple[float, ...]) -> Array:
    """Return the mean density in each bin of the Gaussian fields on new inputs."""
    edges, centre = _edges(centres), students.centre[..., None]
    with np.errstate(divide="ignore", invalid="ignore"):
        u = edges / students.scaled(students.length)[..., None]
    return np.diff(special.ndtr(u - centre) + special.ndtr(u + centre)) / (2 * np.diff(edges))
