"""What is recorded of a student, and the dataset that holds it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from scipy import special

from learndyn.core.arrays import Array
from learndyn.core.labels import generalisation_error, noise_levels, prediction_error
from learndyn.exceptions import SolverError
from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import Perceptron
from learndyn.simulators.perceptron.setting import dot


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

    def student(self, J: Array, B: Array) -> None:
        """Record the parts R along the teacher and S across it."""
        size = float(np.abs(J).max())
        if size and not 1e-280 < size < 1e280:
            t = self.options.t[len(self.values.get("R", ()))]
            raise SolverError(f"the student's length left the range of floating point by t = {t:g}")
        J = J / (size or 1)
        R = dot(J, B)
        across = J - R * B
        self.add(R=R * size, S=math.sqrt(dot(across, across)) * size)

    def training_set(self, fields: Array, labels: Array) -> None:
        """Record the training error and, if asked, the histogram of the fields."""
        self.add(E_tr=np.mean(fields * labels < 0))
        if self.options.x is not None:
            edges = _edges(self.options.x)
            self.add(density=np.histogram(fields, edges)[0] / (len(fields) * np.diff(edges)))


def dataset(model: Perceptron, options: SimulationOptions, runs: Mapping[str, Array]) -> xr.Dataset:
    """Assemble the logs of all runs. Errors on new inputs follow from each student's overlaps."""
    R, S = runs["R"], runs["S"]
    length = np.hypot(R, S)
    undefined = np.where(length > 0, 0, np.nan)
    E_p = prediction_error(model.teacher, R, S)
    with np.errstate(over="ignore"):
        curves = {
            "E_g": generalisation_error(R, S),
            "E_p": E_p,
            "E_tr": runs.get("E_tr", E_p) + undefined,
            "Q": length**2,
            "R": R,
        }
    result = xr.Dataset(
        {name: (("run", "t"), values) for name, values in curves.items()}
        | noise_levels(model.teacher),
        coords={"run": np.arange(options.runs), "t": list(options.t)},
        attrs={"N": options.N, "inputs": options.inputs},
    )
    if options.x is not None:
        density = runs.get("density")
        if density is None:
            edges = _edges(options.x)
            density = np.diff(special.ndtr(edges / (length + undefined)[..., None])) / np.diff(
                edges
            )
        result.coords["x"] = list(options.x)
        result["density"] = ("run", "t", "x"), density + undefined[..., None]
    return result
