"""A perceptron at a finite N. z holds the variables of `polar.equations` that change."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
import xarray as xr
from scipy import special

from learndyn.exceptions import DivergenceError
from learndyn.models.options import TheoryOptions
from learndyn.models.perceptron import Perceptron
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.learner import Example, Student
from learndyn.numerics.perceptron import teacher
from learndyn.numerics.perceptron.errors import teacher_levels
from learndyn.numerics.perceptron.parts import parts_of, start_of, with_flip
from learndyn.numerics.perceptron.rules import compile_rule
from learndyn.numerics.timeline import Rates
from learndyn.theory.finite_size.learning_curves import solve
from learndyn.theory.finite_size.process import Process, Students
from learndyn.theory.polar import learning_curves
from learndyn.theory.polar.equations import LEAN, LOG_Q, PolarOde, W

SHORTEST = 1e-4
"""J = 0 is replaced by a student with this fraction of the Q that the first time brings."""


class PerceptronProcess(Process):
    K = 1

    def __init__(self, model: Perceptron, first_time: float) -> None:
        super().__init__(model, Example.zeros(1, 1))
        self._ode, self._used = PolarOde(model), [W, LOG_Q, *[LEAN] * bool(model.clusters)]
        learnt = model.timeline.fitted(first_time).eta.integral(0, first_time)
        Q0 = model.Q0 or SHORTEST * (learnt**2 / first_time or 1)
        self.start = learning_curves.first_state(PolarOde(model.replace(Q0=Q0)), np.ones(1))[
            self._used
        ]
        self.start_root = np.zeros((len(self.start), 1))
        self.B = np.pad(start_of(model)[1], [(0, 0), (0, 0), (0, 1)])

    def _states(self, z: Array) -> Array:
        states = np.zeros((len(z), 4))
        states[:, self._used] = z
        return states

    def enter(self, since: float) -> None:
        self._ode.since, self._ode.timeline, self.parts = since, self.timeline, parts_of(self.stage)

    def velocity(self, t: float, z: Array) -> Array:
        return np.array([self._ode(t, state) for state in self._states(z).tolist()])[:, self._used]

    def observe(self, t: Array, z: Array, every: bool = True) -> dict[str, Array]:
        return self._ode.students(t, self._states(z).T).curves()

    def check(self, t: float, z: Array) -> None:
        if not np.isfinite(z).all():
            raise DivergenceError(f"the theory at a finite N cannot be followed past t = {t:.4g}")

    def students(self, z: Array) -> Students:
        w, log_Q, _, lean = self._states(z).T
        lean = lean.clip(-1, 1)
        outside = [lean, np.sqrt(1 - lean**2)] if self.model.clusters else [1 + 0 * w]
        length = 1.0 if self.stage.scale_free else np.exp(log_Q / 2)
        X = length * np.array([np.sinh(w), *outside]) / np.cosh(w)
        return Students(X[None, None, :, None], np.zeros((2, 1, len(z))))

    def order_parameters(self, students: Students, metric: Array) -> Array:
        """A scale-free student was given the length 1, which does not alter changes of ln Q."""
        X = students.X[0, 0]
        S = np.sqrt(np.einsum("a,a...->...", metric[0, 1:], X[1:] ** 2))
        return np.array([np.arcsinh(X[0] / S), np.log(X[0] ** 2 + S**2), X[1] / S])[
            : len(self._used)
        ]

    def labels(self, y: Array, components: Indices, uniforms: Array, rates: Rates) -> Array:
        labels: Any = self.parts.labels
        noise = with_flip(labels.noise, rates.flip)
        return teacher.labels(noise, y[0, 0], special.ndtri(uniforms[1]), uniforms[0].copy())

    def fail(self, t: float, student: Student) -> NoReturn:
        compile_rule(self.stage).fail(*self.example.arguments)


def run(model: Perceptron, options: TheoryOptions) -> xr.Dataset:
    """Return the mean and the standard deviation of each quantity at a finite N."""

    def limit(t: Sequence[float]) -> xr.Dataset:
        return learning_curves.run(model, TheoryOptions(t=t))

    process = PerceptronProcess(model, min([1.0, *filter(None, options.t)]))
    return solve(process, options, limit).assign(teacher_levels(model, np.array(options.t)))
