"""What is measured of a committee or a `Learner` in one run, and when that run has diverged."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.field_model import divergence, errors
from learndyn.numerics.field_model.errors import History
from learndyn.numerics.field_model.matching import matched
from learndyn.numerics.field_model.overlaps import Overlaps
from learndyn.numerics.field_model.parts import report_nan
from learndyn.numerics.learner import Student
from learndyn.simulators.field_model.errors import Measured, generalisation_error, measure
from learndyn.simulators.field_model.fixed_set import on_fixed_set
from learndyn.simulators.plan import Plan, Stage
from learndyn.simulators.step import Bounds
from learndyn.simulators.training import Mark, Metrics, Trainer

CHECK_EVERY = 64
"""The number of examples between two checks of whether the student's weights diverge."""


def marks_of(plan: Plan) -> list[tuple[Mark, bool]]:
    """Return the (update, time) of each measurement in order, and whether the user asked for it.

    With ``level``, E_g is also measured at each whole t, to find the end of the plateau.
    """
    marks = [(Mark(plan.update_at(t), t), True) for t in plan.options.t]
    if dict(plan.options)["level"]:
        last = plan.last_update
        whole_times = range(math.ceil(last / plan.updates_per_time))
        updates = range(last) if plan.updates_per_time <= 1 else map(plan.update_at, whole_times)
        marks += [
            (Mark(update, update / plan.updates_per_time), False) for update in {*updates, last}
        ]
    return sorted(marks)


def _products(vectors: Array) -> Array:
    """Return the dot products, (times, count, count), of vectors of shape (times, count, n).

    np.sum adds in pairs, which keeps an overlap's rounding error small.
    """
    rows = (np.sum(vectors[:, a, None] * vectors, axis=2) for a in range(vectors.shape[1]))
    return np.stack(list(rows), axis=1)


class FieldMetrics(Metrics):
    def __init__(
        self,
        plan: Plan,
        run_number: int,
        trainer: Trainer,
        marks: Sequence[tuple[Mark, bool]],
        usual_size: float,
    ) -> None:
        self._plan, self._trainer, self._name = plan, trainer, f"run {run_number}"
        self.marks, self._in_result = [mark for mark, _ in marks], np.array([m[1] for m in marks])
        self._usual_size = usual_size
        per_unit = plan.model.network == "committee"
        self.bounds = Bounds(0.0, usual_size * divergence.WARNING_GROWTH, CHECK_EVERY, per_unit)
        self._large_since = math.nan
        """The time at which w_i^2 Q_ii first grew enough for a warning of divergence, or NaN."""
        self._chunks: list[tuple[Array, ...]] = []
        self._on_set: list[dict[str, Any]] = []
        """At each mark, the means over the examples of a fixed set or the rows of a data set."""

    def _growth(self) -> float:
        J, _, w, *_ = self._trainer.student
        with np.errstate(all="ignore"):
            return (
                divergence.size(self._plan.model, np.diag(np.sum(J * J, axis=1)), w)
                / self._usual_size
            )

    def out_of_bounds(self, update: int) -> None:
        t = update / self._plan.updates_per_time
        if not math.isnan(self._large_since):
            raise divergence.failure(self._plan.model, t, self._name)
        self._large_since = t
        self.bounds = self.bounds._replace(high=self._usual_size * divergence.DIVERGED_GROWTH)

    def failure(self, stage: Stage, t: float) -> Exception:
        if stage.model.local:
            return divergence.no_local_rate(t, self._name)
        diverging = not self._growth() <= divergence.WARNING_GROWTH
        with np.errstate(all="ignore"):
            report_nan(stage.model, self._trainer.student, self._trainer.example, diverging)
        return divergence.failure(self._plan.model, t, self._name)

    def measure(self, marks: Sequence[Mark], students: Student) -> None:
        plan, K = self._plan, self._plan.model.K
        with np.errstate(all="ignore"):  # `result` reports a divergence
            vectors = np.concatenate([students.J, students.B], axis=1)
            C = test_C = overlaps = _products(vectors)
            models = [plan.stage_at(t).model for _, t in marks]
            if any(each.spectrum or each.dataset for each in plan.model.variants):
                spectra = [(each.bands.values, each.tested.bands.values) for each in models]
                deviations = np.sqrt(spectra)[..., None, self._trainer.band]
                C = _products(vectors * deviations[:, 0])
                test_C = _products(vectors * deviations[:, 1]) if plan.model.test else C
            if self._trainer.set_size:
                for model, *arrays, own in zip(models, *students, overlaps, strict=True):
                    student = Student(*arrays)._replace(overlaps=own)
                    self._on_set.append(on_fixed_set(model, self._trainer, student))
        w = students.w if plan.model.separate_heads else students.w[:, 0]
        self._chunks.append((overlaps[:, :K, :K], overlaps[:, :K, K:], w, students.bias, C, test_C))

    def result(self) -> dict[str, Any]:
        plan, model, options = self._plan, self._plan.model, dict(self._plan.options)
        growth, end = self._growth(), plan.last_update / plan.updates_per_time
        if not growth <= divergence.DIVERGED_GROWTH:
            raise divergence.failure(model, end, self._name)
        *overlaps, C, test_C = map(np.concatenate, zip(*self._chunks, strict=True))
        whole = History(np.array([t for _, t in self.marks]), Overlaps(*overlaps), C, test_C)
        history = whole.at(self._in_result)
        on_set = {
            name: np.array([each[name] for each in self._on_set])
            for name in (self._on_set or [{}])[0]
        }
        measured = (
            Measured({}, np.zeros(0, bool), None, "") if "E_g" in on_set else measure(plan, history)
        )
        state = matched(model, history.overlaps) if options["match"] else history.overlaps
        result: dict[str, Any] = measured.variables | state._asdict()
        result["run.warning"] = measured.warning
        large = growth > divergence.WARNING_GROWTH
        result["run.large_since"] = np.fmin(self._large_since, end) if large else math.nan
        if any(stage.model.local for stage in plan.stages):
            result["eta"] = errors.rates(model, history, measured.resolved)
        for name in sorted(on_set):
            result[name] = on_set[name][self._in_result]
            result.pop(f"{name}_error", None)
        if options["level"]:
            extra = whole.at(~self._in_result)
            E_g = (
                on_set["E_g"][~self._in_result]
                if "E_g" in on_set
                else generalisation_error(plan, extra, measured.rule)
            )
            result["plateau_length"] = _last_crossing(extra.t, E_g, options["level"])
        return result


def _last_crossing(t: Array, E_g: Array, level: float) -> float:
    """Return when E_g last falls through the level; NaN if it ends above, or was never above."""
    above = np.flatnonzero(E_g > level)
    if not above.size or above[-1] == len(t) - 1:
        return math.nan
    i = above[-1]
    return t[i] + (t[i + 1] - t[i]) * (E_g[i] - level) / (E_g[i] - E_g[i + 1])
