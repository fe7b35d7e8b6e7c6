"""A student's errors (E_g, E_p, E_tr) at each time, from the covariance of its fields."""

from typing import Any, NamedTuple

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.committee.averages import Averager, Losses
from learndyn.numerics.committee.overlaps import Overlaps, of_task
from learndyn.numerics.committee.parts import optimiser_of
from learndyn.numerics.optimisers.local_rate import best_rate
from learndyn.numerics.quadrature.refinement import averager_of
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.numerics.timeline import stages_at


class History(NamedTuple):
    """A student's overlaps at several times, which are the first axis of each array."""

    t: Array
    overlaps: Overlaps
    C: Array
    """The covariance of all student and teacher fields, under the input spectrum at that time."""

    def at(self, chosen: Any) -> "History":
        return History(
            self.t[chosen], Overlaps(*(a[chosen] for a in self.overlaps)), self.C[chosen]
        )


def _by_task(averager: Averager, C: Array, state: Overlaps) -> Array:
    """Return E_g, E_p and `Losses.terms` for each student and task, (3, students, tasks)."""
    tasks = range(averager.model.all_tasks.count)
    parts = (of_task(averager.model, C, state.w, state.bias, task) for task in tasks)
    return np.stack([averager.errors(C, u, b) for C, u, b in parts], axis=-1)


def losses_at(averager: Averager, C: Array, state: Overlaps) -> Losses:
    """Return the `Losses` of one student, averaged over the tasks by their probabilities."""
    found = _by_task(averager, C[None], Overlaps(*(part[None] for part in state)))
    return Losses(*found[:, 0] @ averager.model.task_probabilities)


class Errors(NamedTuple):
    """E_g, E_p, E_tr and any E_task by name, each with a first axis of times."""

    values: dict[str, Array]
    scales: dict[str, Array]
    """For each of `values`, the size of the terms summed, which sets its numerical error."""


def errors(model: Committee, history: History, rule: QuadratureRule | None) -> Errors:
    """Return E_g, E_p and E_tr at each time. The examples are fresh, so E_tr = E_p."""
    E = np.empty((3, len(history.t), model.all_tasks.count))
    weights = np.empty(E.shape[1:])
    for stage, within in stages_at(model, history.t):
        _, state, C = history.at(within)
        E[:, within], weights[within] = (
            _by_task(averager_of(stage, rule), C, state),
            stage.task_probabilities,
        )
    E_g, E_p, terms = np.sum(E * weights, axis=-1)
    noisy = terms + np.abs(E_p - E_g)
    found = Errors(
        {"E_g": E_g, "E_p": E_p, "E_tr": E_p.copy()}, {"E_g": terms, "E_p": noisy, "E_tr": noisy}
    )
    if model.tasks:
        found.values["E_task"], found.scales["E_task"] = E[0], E[2]
    return found


def variables(found: dict[str, Array], *dims: str) -> dict[str, Any]:
    """Return E_g and the other arrays in ``found`` as xarray's (dimensions, values) pairs."""
    return {name: ((*dims, "task")[: values.ndim], values) for name, values in found.items()}


def rates(model: Committee, history: History, resolved: Mask) -> Array:
    """Return eta at each time. With ``eta: local``, it is NaN where ``resolved`` is False."""
    found = np.empty(len(resolved))
    for stage, within in stages_at(model, history.t):
        t, state, C = history.at(within)
        if not stage.local:
            found[within] = stage.timeline.eta.at(t)
            continue
        optimiser: Any = optimiser_of(stage)
        states = zip(map(np.ascontiguousarray, C), map(np.ascontiguousarray, state.w), strict=True)
        best = [best_rate(optimiser, C, w, 0.0) for C, w in states]
        found[within] = np.where(resolved[within], best, np.nan)
    return found
