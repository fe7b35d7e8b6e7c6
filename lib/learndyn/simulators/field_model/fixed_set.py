"""A student's mean errors on the examples of a fixed training set, or on the rows of a data set."""

from typing import Any

import numpy as np

from learndyn.models.field_model import FieldModel
from learndyn.numerics.arrays import Array
from learndyn.numerics.field_model.sampled import names_of
from learndyn.numerics.learner import Student
from learndyn.numerics.quadrature.integrand import AtPoints
from learndyn.numerics.quadrature.joint import integrand_of
from learndyn.simulators.training import Trainer


def _evaluated(
    model: FieldModel, student: Student, rows: Array, noisy: bool, measure: str | None = None
) -> AtPoints:
    """Evaluate the loss or a measure on examples, which are columns from `fixed_set`."""
    integrand, components = integrand_of(model, measure), rows[-2].astype(np.int64)
    state = student.w[0], student.overlaps
    return integrand.at_points(
        rows[integrand.read], components, *state, rows[-1] if noisy else None
    )


def on_fixed_set(model: FieldModel, trainer: Trainer, student: Student) -> dict[str, Any]:
    """Return E_tr. On a data set, also return the other errors, on the rows held out or on all."""
    rows, tested = trainer.fixed_set(student.J), model.tested
    rows[: len(trainer.example.x)] += student.bias.repeat(model.token_count)[:, None]
    losses = _evaluated(model, student, rows, noisy=True).loss
    if not len(trainer.training):
        return {"E_tr": losses.mean()}
    rows = rows[:, trainer.held_out] if len(trainer.held_out) else rows
    clean = _evaluated(tested, student, rows, noisy=False)
    noisy = _evaluated(tested, student, rows, noisy=True) if model.label_noise else clean
    found = {"E_g": clean.loss, "E_p": noisy.loss, "E_tr": losses[trainer.training]}
    for name, measure in names_of(trainer.model).items():
        found[name] = (
            _evaluated(tested, student, rows, False, measure).loss if measure else clean.wrong
        )
    means = {name: values.mean() for name, values in found.items()}
    if model.clustered:  # NaN for a class without a row among those held out
        classes, count = rows[-2].astype(np.int64), len(model.components)
        means["E_cluster"] = np.bincount(classes, clean.loss, count) / np.bincount(
            classes, None, count
        )
    return means
