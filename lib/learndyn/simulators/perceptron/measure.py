"""What is recorded of a student, and the dataset that holds it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from scipy import special

from learndyn.exceptions import SolverError
from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import NO_CLUSTERS, Perceptron
from learndyn.numerics.arrays import Array
from learndyn.numerics.perceptron.errors import Students, estimates, teacher_levels
from learndyn.simulators.perceptron.weights import Weights, dot


def _edges(centres: tuple[float, ...]) -> Array:
    half = (centres[-1] - centres[0]) / (len(centres) - 1) / 2
    return np.linspace(centres[0] - half, centres[-1] + half, len(centres) + 1)


class Log:
    """The measurements of one run, time after time."""

    def __init__(self, options: SimulationOptions) -> None:
        self.options = options
        self.values: dict[str, list[Any]] = {}

    def add(self, **values: Any) -> None:
        for name, value in values.items():
            self.values.setdefault(name, []).append(value)

    def student(self, J: Array, weights: Weights) -> None:
        """Record the parts R along the teacher and S across it, and the overlap D with C."""
        size = float(np.abs(J).max())
        if size and not 1e-280 < size < 1e280:
            t = self.options.t[len(self.values.get("R", ()))]
            raise SolverError(f"the student's length left the range of floating point by t = {t:g}")
        J = J / (size or 1)
        R = dot(J, weights.B)
        across = J - R * weights.B
        self.add(R=R * size, S=math.sqrt(dot(across, across)) * size, D=dot(J, weights.C) * size)

    def training_set(self, fields: Array, labels: Array, y: Array) -> None:
        """Record the training error and, if asked, the histograms of the fields.

        A field of 0, which AdaTron leaves on its last example, is no error whichever way it rounds.
        """
        self.add(E_tr=np.mean(fields * labels < -1e-13 * np.abs(fields).max()))
        if self.options.x is not None:
            edges = _edges(self.options.x)
            if "log_unit" in self.values:
                with np.errstate(over="ignore"):
                    fields = fields * np.exp(self.values["log_unit"][len(self.values["E_tr"]) - 1])
            for name, each in ("density", fields), ("aligned_density", fields * labels):
                self.add(**{name: np.histogram(each, edges)[0] / (len(each) * np.diff(edges))})
            if self.options.y is not None:
                bins = (
                    np.array([-np.inf, *edges, np.inf]),
                    _edges(self.options.y),
                    np.arange(-2, 3, 2),
                )
                counts = np.histogramdd((np.nan_to_num(fields), y, labels), bins)[0]
                with np.errstate(invalid="ignore"):
                    shares = counts[1:-1] / counts.sum(axis=0)
                self.add(conditional_density=shares / np.diff(edges)[:, None, None])


def dataset(model: Perceptron, options: SimulationOptions, runs: Mapping[str, Array]) -> xr.Dataset:
    """Assemble the logs of all runs. Errors on new inputs follow from each student's overlaps."""
    t, R = np.array(options.t), runs["R"]
    students = Students(model, t, R, runs["S"], runs["D"], runs.get("log_unit", np.zeros(R.shape)))
    undefined = 0 * students.length
    curves = students.curves()
    if model.restricted:
        curves["E_tr"] = runs["E_tr"] + undefined
    if "Lambda" in runs:
        curves |= estimates(model, t, runs["Lambda"])
    variables: dict[str, Any] = {name: (("run", "t"), values) for name, values in curves.items()}
    variables |= teacher_levels(model, t)
    variables |= {"run": ("run", np.arange(options.runs)), "t": ("t", t)}
    if options.x is not None:
        density = runs["density"] if model.restricted else _fresh_density(students, options.x)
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
                else _fresh_given(students, options.x, y)
            )
            variables["conditional_density"] = (
                ("run", "t", "x", "y", "T"),
                given + undefined[..., None, None, None],
            )
            variables |= {"y": ("y", y), "T": ("T", np.array([-1, 1]))}
    return xr.Dataset(variables, attrs={"N": options.N, "inputs": options.inputs})


def _fresh_given(students: Students, centres: tuple[float, ...], y: Array) -> Array:
    """Return the same given the teacher's field, at the centre of its bin, for either label."""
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


def _fresh_density(students: Students, centres: tuple[float, ...]) -> Array:
    """Return the mean density in each bin of the Gaussian fields on new inputs."""
    edges, centre = _edges(centres), students.centre[..., None]
    with np.errstate(divide="ignore", invalid="ignore"):
        u = edges / students.scaled(students.length)[..., None]
    return np.diff(special.ndtr(u - centre) + special.ndtr(u + centre)) / (2 * np.diff(edges))
