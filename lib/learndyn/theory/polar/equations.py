"""The equations of motion of a perceptron on fresh examples, for any learning rule.

The state vector is chosen to stay accurate from t = 0 to t = 1e6 and beyond:

    w = artanh(rho),   ln Q,   the estimated flip probability Lambda,   lean,

where lean is the cosine between the parts of J and of the clusters' axis C orthogonal to the
teacher. With F = eta f/sqrt(Q), s^2 = 1 - rho^2, u, p, q and g from `averages`, and no clusters,

    dw/dt = int F g - rho/(2 s^2) int F^2 p,      d ln Q/dt = int (2 F u + F^2) p - 2 gamma.

Clusters at +-m C add m int F q along C, and drift adds -drift rho/s^2 to dw/dt.
"""

import bisect
import math
from collections.abc import Sequence

import numpy as np

from learndyn.exceptions import DivergenceError, SolverError
from learndyn.models.perceptron import NO_CLUSTERS, Perceptron
from learndyn.models.rule import OwnRule
from learndyn.numerics.arrays import Array
from learndyn.numerics.perceptron.errors import Students
from learndyn.numerics.perceptron.rules import compile_rule
from learndyn.numerics.perceptron.teacher import noise_of
from learndyn.theory.polar.averages import FieldDistribution, integrals
from learndyn.theory.polar.narrow_features import NarrowFeatures

W, LOG_Q, LAMBDA, LEAN = range(4)


class PolarOde:
    """The perceptron's ODEs as f(t, state), from the time ``since`` up to the next jump."""

    def __init__(self, model: Perceptron) -> None:
        self.full_model, self.clusters = model, model.clusters or NO_CLUSTERS
        self._starts, self._stages = zip(*model.stages, strict=True)
        self._features: dict[int, NarrowFeatures] = {}
        self.since, self.timeline = 0.0, model.timeline
        self.teacher_error: float | None = None
        """The error of the fit to tau. Unless None, averages are shifted by their error bounds."""

    @property
    def since(self) -> float:
        """The start of the interval. Setting it selects ``model``, that time's training phase."""
        return self._since

    @since.setter
    def since(self, t: float) -> None:
        stage = bisect.bisect_right(self._starts, t) - 1
        self.model: Perceptron = self._stages[stage]
        self._since, self.rule = t, compile_rule(self.model)
        if isinstance(self.model.rule, OwnRule) and stage not in self._features:
            self._features[stage] = NarrowFeatures(self.model.rule, self.rule)
        self.features = self._features.get(stage)
        self._assumed = self.model.assumed_flip(t)
        self._noise = noise_of(self.model.teacher, self.model.teacher.flip_at(t), aligned=True)

    def students(self, t: Array, states: Array, model: Perceptron | None = None) -> Students:
        """Return the overlaps for states (4, times), under ``model`` or else the whole model."""
        rho, s = np.tanh(states[W]), 1 / np.cosh(states[W])
        d = rho * self.clusters.alignment + s * states[LEAN] * self.clusters.across
        return Students(model or self.full_model, t, rho, s, d, states[LOG_Q] / 2)

    def terms(self, state: Sequence[float]) -> Array:
        """Return the four integrals in the equations at eta = 1; see `averages.integrals`."""
        model = self.model
        w, log_Q, Lambda, lean = state
        w = max(-100.0, min(w, 100.0))  # only a trial step of the solver goes further
        rho, s = math.tanh(w), 1 / math.cosh(w)
        if model.scale_free:
            log_Q = 0.0
        elif abs(log_Q) > 600:
            kind = SolverError if log_Q < 0 else DivergenceError
            raise kind(f"Q = exp({log_Q:.0f}) is beyond what the rule can be given")
        length, rule_angle = math.exp(log_Q / 2), (rho, s)
        if model.rho_from_Q:
            rule_angle = min(length, 1.0), math.sqrt(-math.expm1(min(log_Q, -1e-60)))
        m, chi, across = self.clusters.separation, self.clusters.alignment, self.clusters.across
        fields = FieldDistribution(
            rho=rho,
            a=m * (rho * chi + s * lean * across),
            offset=m * s * (chi * s - rho * lean * across),
            s=s,
            noise=self._noise,
            length=length,
            rule_rho=rule_angle[0],
            rule_s=rule_angle[1],
            Lambda=max(0.0, min(Lambda, 1.0)) if model.adaptive else self._assumed,
        )
        panels = self.features.panels(fields) if self.features else ()
        terms, _, rounding = integrals(self.rule, fields, *panels)
        if self.teacher_error is not None:
            # By Cauchy's inequality, an error in the labels acts through the root mean square of F.
            terms += rounding + self.teacher_error * math.sqrt(abs(terms[1])) * np.eye(4)[0]
        return terms

    def __call__(self, t: float, state: Sequence[float]) -> Array:
        eta = self.timeline.eta.at(t)
        pull, noise, growth, along_axis = self.terms(state) * (eta, eta * eta, eta, eta)
        w, lean = max(-100.0, min(state[W], 100.0)), state[LEAN]
        rho, s = math.tanh(w), 1 / math.cosh(w)
        derivative = np.zeros(4)
        derivative[W] = pull - rho * (noise + 2 * self.model.drift) / (2 * s * s)
        if not self.model.normalise:
            derivative[LOG_Q] = 2 * growth + noise - 2 * self.timeline.gamma.at(t)
        if self.model.adaptive:
            E_p = self.students(np.array(self.since), np.array(state), self.model).curves()["E_p"]
            derivative[LAMBDA] = self.model.option("adaptation_rate") * (E_p - state[LAMBDA])
        if self.clusters.separation:
            along_axis, across = self.clusters.separation * along_axis, self.clusters.across
            derivative[W] += along_axis * (self.clusters.alignment - rho * lean * across / s)
            derivative[LEAN] = along_axis * across * (1 - lean * lean) / s - lean * noise / (
                2 * s * s
            )
        return derivative
