"""A student's errors (E_g, E_p, E_tr) at each time, from the covariance of its fields."""

from typing import Any, NamedTuple

import numpy as np

from learndyn.models.field_model import FieldModel
from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.field_model.averages import (
    Fields,
    Losses,
    fields_of,
    inputs_of,
    teacher_weights,
)
from learndyn.numerics.field_model.overlaps import Overlaps, joined
from learndyn.numerics.field_model.parts import optimiser_of
from learndyn.numerics.optimisers.local_rate import best_rate
from learndyn.numerics.quadrature.refinement import averager_of, reads_teacher
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.numerics.timeline import stages_at


class History(NamedTuple):
    """A student's overlaps at several times, which are the first axis of each array."""

    t: Array
    overlaps: Overlaps
    C: Array
    """The covariance of all student and teacher fields, under the input spectrum at that time."""
    test_C: Array
    """The same under the spectrum of `test`."""

    def at(self, chosen: Any) -> "History":
        overlaps = Overlaps(*(a[chosen] for a in self.overlaps))
        return History(self.t[chosen], overlaps, self.C[chosen], self.test_C[chosen])

    def tested(self, model: FieldModel) -> tuple[Array, Array, Array, Array]:
        """Return the last four arguments of `fields_of`, under the spectrum of `test`."""
        Q, R, w, bias = self.overlaps
        return self.test_C, joined(Q, R, model.teacher_overlaps), w, bias


def _fields(model: FieldModel, history: History, inputs: Any = None) -> Fields:
    """Return the `Fields` of each student in each component, even those of probability 0."""
    inputs = inputs or inputs_of(model)
    every = np.arange(len(inputs.tasks))
    return fields_of(inputs, teacher_weights(model), every, *history.tested(model))


def extent(model: FieldModel, history: History) -> tuple[Array, Array]:
    """Return covariances and students' means as large as any that a quadrature meets in a run."""
    size, found = None if reads_teacher(model) else model.K, []
    for stage, within in stages_at(model, history.t):
        part = history.at(within)
        for variant, C in {
            id(stage): (stage, part.C),
            id(stage.tested): (stage.tested, part.test_C),
        }.values():
            found.append(_fields(variant, part._replace(test_C=C)))
    means = [np.abs(each.mean[:, : model.K]).max(axis=2) for each in found]
    return np.vstack([each.C[:, :size, :size] for each in found]), np.vstack(means)


def by_component(model: FieldModel, history: History, rule: QuadratureRule | None) -> Array:
    """Return one phase's `Losses` for each student and component, (3, students, components)."""
    averager = averager_of(model, rule)
    return np.reshape(
        averager.errors(_fields(model, history, averager.inputs)), (3, len(history.t), -1)
    )


def mean_losses(model: FieldModel, by_component: Array, t: Array) -> Losses:
    return Losses(*np.sum(by_component * model.probabilities(t), axis=-1))


class Errors(NamedTuple):
    """E_g, E_p, E_tr and any E_task or E_cluster by name, each with a first axis of times."""

    values: dict[str, Array]
    scales: dict[str, Array]
    """For each of `values`, the size of the terms summed, which sets its numerical error."""


def errors(model: FieldModel, history: History, rule: QuadratureRule | None) -> Errors:
    """Return E_g, E_p and E_tr at each time. On fresh examples, E_tr is E_p without `test`."""
    E = np.empty((3, len(history.t), len(model.components)))
    tested, trained = np.empty((2, 3, len(history.t)))
    for stage, within in stages_at(model, history.t):
        part = history.at(within)
        E[:, within] = own = by_component(stage.tested, part, rule)
        tested[:, within] = mean_losses(stage.tested, own, part.t)
        own = by_component(stage, part._replace(test_C=part.C), rule) if stage.test else own
        trained[:, within] = mean_losses(stage, own, part.t)
    found = Errors({"E_g": tested[0]}, {"E_g": tested[2]})
    for name, (E_g, E_p, terms) in ("E_p", tested), ("E_tr", trained):
        found.values[name], found.scales[name] = E_p, terms + np.abs(E_p - E_g)
    if model.tasks or model.clustered:
        name = "E_task" if model.tasks else "E_cluster"
        found.values[name], found.scales[name] = E[0], E[2]
    if model.network == "learner":  # nothing is known of what cancels within its loss
        found.scales.update({k: np.full(s.shape, s.max()) for k, s in found.scales.items()})
    return found


def variables(found: dict[str, Array], *dims: str) -> dict[str, Any]:
    """Return E_g and the other arrays in ``found`` as xarray's (dimensions, values) pairs."""
    return {
        name: ((*dims, "task" if name.startswith("E_task") else "cluster")[: values.ndim], values)
        for name, values in found.items()
    }


def rates(model: FieldModel, history: History, resolved: Mask) -> Array:
    """Return eta at each time. With ``eta: local``, it is NaN where ``resolved`` is False."""
    found = np.empty(len(resolved))
    for stage, within in stages_at(model, history.t):
        t, state, C, _ = history.at(within)
        if not stage.local:
            found[within] = stage.timeline.eta.at(t)
            continue
        optimiser: Any = optimiser_of(stage)
        states = zip(map(np.ascontiguousarray, C), map(np.ascontiguousarray, state.w), strict=True)
        best = [best_rate(optimiser, C, w, 0.0) for C, w in states]
        found[within] = np.where(resolved[within], best, np.nan)
    return found
