"""What is measured of a committee machine in one run, and when that run has diverged."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.committee import divergence, errors
from learndyn.numerics.committee.errors import History
from learndyn.numerics.committee.layers import layers_of
from learndyn.numerics.committee.matching import matched
from learndyn.numerics.committee.overlaps import Overlaps
from learndyn.numerics.committee.parts import report_nan
from learndyn.numerics.learner import Student
from learndyn.simulators.committee.errors import generalisation_error, measure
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


class CommitteeMetrics(Metrics):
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
        self.bounds = Bounds(0.0, usual_size * divergence.WARNING_GROWTH, CHECK_EVERY)
        self._large_since = math.nan
        """The time at which w_i^2 Q_ii first grew enough for a warning of divergence, or NaN."""
        self._chunks: list[tuple[Array, ...]] = []
        self._E_tr: list[float] = []

    def _growth(self) -> float:
        J, _, w, *_ = self._trainer.student
        with np.errstate(all="ignore"):
            return divergence.size(np.diag(np.sum(J * J, axis=1)), w) / self._usual_size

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
            report_nan(stage.model, layers_of(stage.model), self._trainer.example, diverging)
        return divergence.failure(self._plan.model, t, self._name)

    def measure(self, marks: Sequence[Mark], students: Student) -> None:
        plan, K = self._plan, self._plan.model.K
        with np.errstate(all="ignore"):  # `result` reports a divergence
            vectors = np.concatenate([students.J, students.B], axis=1)
            C = overlaps = _products(vectors)
            if any(stage.model.spectrum for stage in plan.stages):
                deviations = np.array([plan.stage_at(t).parts.inputs.deviations for _, t in marks])
                C = _products(vectors * deviations[:, None, self._trainer.band])
            if plan.model.restricted:
                done = sum(len(chunk[0]) for chunk in self._chunks)
                for n in np.flatnonzero(self._in_result[done : done + len(marks)]):
                    student = Student(*(part[n] for part in students))
                    self._E_tr.append(self._training_error(plan.stage_at(marks[int(n)].t), student))
        w = students.w if plan.model.separate_heads else students.w[:, 0]
        self._chunks.append((overlaps[:, :K, :K], overlaps[:, :K, K:], w, students.bias, C))

    def _training_error(self, stage: Stage, student: Student) -> float:
        """Return the mean loss on the fixed set, against its noisy labels."""
        layers, (x, y, labels) = layers_of(stage.model), self._trainer.training_set(student.J)
        for n in np.flatnonzero(np.isnan(labels)):
            report_nan(stage.model, layers, self._trainer.example._replace(y=y[:, n]), False)
        outputs = layers.student.g((x + student.bias[:, None])[None])[0]
        output = np.sum(student.w[0, :, None] * outputs, axis=0)
        return float(np.mean(layers.loss(np.array([output, labels]))[0]))

    def result(self) -> dict[str, Any]:
        plan, model, options = self._plan, self._plan.model, dict(self._plan.options)
        growth, end = self._growth(), plan.last_update / plan.updates_per_time
        if not growth <= divergence.DIVERGED_GROWTH:
            raise divergence.failure(model, end, self._name)
        *overlaps, C = map(np.concatenate, zip(*self._chunks, strict=True))
        whole = History(np.array([t for _, t in self.marks]), Overlaps(*overlaps), C)
        history = whole.at(self._in_result)
        measured = measure(plan, history)
        state = matched(model, history.overlaps) if options["match"] else history.overlaps
        result: dict[str, Any] = measured.variables | state._asdict()
        result["warning"] = measured.warning
        large = growth > divergence.WARNING_GROWTH
        result["large_since"] = np.fmin(self._large_since, end) if large else math.nan
        if any(stage.model.local for stage in plan.stages):
            result["eta"] = errors.rates(model, history, measured.resolved)
        if model.restricted:
            result["E_tr"] = np.array(self._E_tr)
            del result["E_tr_error"]
        if options["level"]:
            extra = whole.at(~self._in_result)
            E_g = generalisation_error(plan, extra, measured.rule)
            result["plateau_length"] = _last_crossing(extra.t, E_g, options["level"])
        return result


def _last_crossing(t: Array, E_g: Array, level: float) -> float:
    """Return when E_g last falls through the level; NaN if it ends above, or was never above."""
    above = np.flatnonzero(E_g > level)
    if not above.size or above[-1] == len(t) - 1:
        return math.nan
    i = above[-1]
    return t[i] + (t[i + 1] - t[i]) * (E_g[i] - level) / (E_g[i] - E_g[i + 1])
