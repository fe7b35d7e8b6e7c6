"""A perceptron's error rates E_g and E_p on new inputs, which follow from its overlaps."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from learndyn.models.perceptron import NO_CLUSTERS, Perceptron
from learndyn.numerics.arrays import Array
from learndyn.numerics.perceptron.tau import table
from learndyn.numerics.perceptron.teacher_averages import (
    error_under_tau,
    generalisation_error,
    noise_levels,
    prediction_error,
)
from learndyn.numerics.timeline import stages_at


@dataclass(frozen=True)
class Students:
    """A student's overlaps, (..., times), in units of exp(log_unit) so that none overflows."""

    model: Perceptron
    t: Array
    R: Array
    """The component along the teacher."""
    S: Array
    """The length orthogonal to the teacher, sqrt(Q - R^2)."""
    D: Array
    """The overlap with the clusters' axis."""
    log_unit: Array

    def scaled(self, values: Array) -> Array:
        """Return lengths or overlaps multiplied by their unit, exp(log_unit)."""
        with np.errstate(over="ignore", invalid="ignore"):
            return np.where(values == 0, 0, values * np.exp(self.log_unit))

    @property
    def length(self) -> Array:
        """sqrt(Q); NaN where J = 0, since errors and fields are undefined there."""
        length = np.hypot(self.R, self.S)
        return np.where(length > 0, length, np.nan)

    @property
    def centre(self) -> Array:
        """The mean of the normalised field x/sqrt(Q) in the cluster on the axis's positive side."""
        return (self.model.clusters or NO_CLUSTERS).separation * self.D / self.length

    def curves(self) -> dict[str, Array]:
        """Return E_g, E_p, E_tr, Q, R, rho and, with clusters, D, by name."""
        if self.model.phases:
            return self._by_stage()
        clusters, teacher = self.model.clusters, self.model.teacher
        if clusters is None:
            E_g = generalisation_error(self.R, self.S)
            E_p = prediction_error(teacher, self.R, self.S, self.t)
        else:
            a, b = self.centre, clusters.separation * clusters.alignment
            E_g = _disagreement(a, b, np.arctan2(self.S, self.R))
            theta = np.arctan2(np.hypot(self.S, teacher.noise * self.R), teacher.signal * self.R)
            below, at, above = (
                _disagreement(a, teacher.signal * b + shift, theta)
                for shift in (-teacher.wedge, 0, teacher.wedge)
            )
            flip = teacher.flip_at(self.t)
            error = below - at + above
            if teacher.tau:
                error = error_under_tau(table(teacher.tau), self.R, self.S, a, b)
            E_p = flip + (1 - 2 * flip) * error
        with np.errstate(over="ignore"):
            Q = self.scaled(np.hypot(self.R, self.S)) ** 2
        curves = {"E_g": E_g, "E_p": E_p, "E_tr": E_p, "Q": Q, "R": self.scaled(self.R)}
        curves["rho"] = self.R / self.length
        return curves | ({"D": self.scaled(self.D)} if clusters else {})

    def _by_stage(self) -> dict[str, Array]:
        curves: dict[str, Array] = {}
        parts = np.broadcast_arrays(self.t, self.R, self.S, self.D, self.log_unit)
        for stage, within in stages_at(self.model, parts[0]):
            for name, values in Students(stage, *(p[within] for p in parts)).curves().items():
                curves.setdefault(name, np.empty(within.shape))[within] = values
        return curves


def estimates(model: Perceptron, t: Array, Lambda: Array) -> dict[str, Array]:
    """Return {"Lambda": the rule's estimate of the flip probability}, or {} if it never adapts.

    The estimate is NaN in those phases of training whose learning rule does not adapt.
    """
    stages, values = model.stages, np.full(Lambda.shape, np.nan)
    for stage, within in stages_at(model, t):
        values[..., within & stage.adaptive] = Lambda[..., within & stage.adaptive]
    for (_, before), (since, stage) in itertools.pairwise(stages):
        if stage.adaptive and not stage.keeps_estimate_of(before):
            values[..., t == since] = stage.assumed_flip(since)
    return {"Lambda": values} if any(stage.adaptive for _, stage in stages) else {}


def teacher_levels(model: Perceptron, t: Array) -> dict[str, Any]:
    """Return ``lambda_eff`` and ``lambda_real`` as dataset variables; over t if they change."""
    stages = [stage for _, stage in model.stages]
    if not any(stage.teacher.changing or stage.teacher != model.teacher for stage in stages):
        return {name: ((), value) for name, value in _levels(stages[0], np.zeros(())).items()}
    levels: dict[str, Array] = {}
    for stage, within in stages_at(model, t):
        for name, values in _levels(stage, t[within]).items():
            levels.setdefault(name, np.empty(t.shape))[within] = values
    return {name: (("t",), values) for name, values in levels.items()}


def _levels(model: Perceptron, times: Array) -> dict[str, Any]:
    teacher, clusters = model.teacher, model.clusters
    levels = noise_levels(teacher, times)
    if clusters is not None:  # use the teacher's own E_p; lambda_eff is undefined here
        one = np.ones(times.shape)
        perfect = Students(model, times, one, 0 * one, clusters.alignment * one, 0 * one)
        levels = {"lambda_real": perfect.curves()["E_p"]}
    return levels


def _disagreement(a: Array, b: float, theta: Array) -> Array:
    """Return the probability that two Gaussians differ in sign, by Owen's formula.

    They have the means a and b, unit variances, and the correlation cos(theta). The terms are
    arranged to stay accurate at small theta.
    """
    a, b = np.where(a == 0, 1e-100, a), b or 1e-100
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        gap = np.where(a == b, 0, (a - b) / np.sin(theta))
        half = np.tan(theta / 2)
        both = special.owens_t(a, half - gap / a) + special.owens_t(b, half + gap / b)
    return np.clip(2 * both + (np.sign(a) != np.sign(b)), 0, 1)
