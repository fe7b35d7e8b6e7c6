"""E_class and a `Learner`'s measures, by Sobol points, since they usually jump.

They do not enter the equations, so they are computed afterwards, with their own error estimate.
"""

from collections.abc import Callable, Sequence

import numpy as np

from learndyn.models.field_model import FieldModel
from learndyn.models.learner import Learner
from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.field_model.averages import fields_of, teacher_weights
from learndyn.numerics.field_model.errors import History
from learndyn.numerics.quadrature import loss_shape, nodes
from learndyn.numerics.quadrature.joint import integrand_of, last_default_level, sobol_count
from learndyn.numerics.quadrature.nodes import SCRAMBLINGS
from learndyn.numerics.quadrature.refinement import first_rule, gap
from learndyn.numerics.timeline import stages_at

STANDARD_ERRORS = 3.5
"""The stated error. Student's t for eight sets of points exceeds this once in a hundred times."""
ALLOWED = 1e-2
"""An error above this fraction of the largest value gives a warning."""
RATE_GOAL, RATE_ALLOWED = 5e-4, 3e-3
"""The absolute error of E_class to aim at, and the largest that needs no warning."""


def _has_classes(model: FieldModel) -> bool:
    """Tell whether the labels are classes: those of a softmax, or +-1 at many random inputs."""
    if not model.may_classify or isinstance(model, Learner) or model.cluster_labels:
        return model.may_classify
    integrand, count = integrand_of(model), 1024
    h = np.random.default_rng(0).standard_normal((len(integrand.read), count))
    components, overlaps = np.arange(count) % len(model.components), np.eye(model.K + model.M)
    found = integrand.at_points(h, components, np.array(model.first_w), overlaps, checked=False)
    return bool(np.all(np.abs(found.label) == 1))


def names_of(model: FieldModel) -> dict[str, str | None]:
    """Map the name of each sampled quantity to its key under `measure`, or E_class to None."""
    classes = all(_has_classes(stage.tested) for _, stage in model.stages)
    return dict.fromkeys(["E_class"] * classes) | {name: name for name in model.measure}


def check_measures(model: FieldModel) -> None:
    """Raise FunctionError if a measure cannot be compiled, gives NaN or has no mean."""
    for name in model.measure:
        assert isinstance(model, Learner)
        loss_shape.check_measure(model, name)
        loss_shape.cutoff_radius(integrand_of(model, name), first_rule(model))


def refined(
    model: FieldModel,
    count: int,
    by_set: Callable[[int, Mask], Array],
    goal: Callable[[Array], Array],
    first: int = 1,
) -> tuple[Array, Array, int]:
    """Return means over the sets of Sobol points, their errors, and the last level of refinement.

    ``by_set(level, times)`` returns (sets, times, columns) for a mask of the ``count`` times. A
    time is refined until its first column's error is within ``goal(first column)``.
    """
    pending, level = np.ones(count, bool), first
    while True:
        found = by_set(level, pending)
        if level == first:
            means, errors = np.empty((2, *found.shape[1:]))
        means[pending] = found.mean(axis=0)
        errors[pending] = STANDARD_ERRORS * found.std(axis=0, ddof=1) / np.sqrt(len(found))
        pending &= errors[:, 0] > goal(means[:, 0])
        if not pending.any() or level >= last_default_level(model):
            return means, errors, level
        level += 1


def _by_set(
    model: FieldModel, history: History, measure: str | None, level: int, sets: int
) -> Array:
    """Return the quantity by each set of Sobol points, (sets, times)."""
    found = np.empty((sets, len(history.t)))
    for stage, within in stages_at(model, history.t):
        tested, integrand = stage.tested, integrand_of(stage.tested, measure)
        inputs, sizes = integrand.parts.inputs, (len(integrand.x), len(integrand.read))
        points = [
            nodes.sobol(*sizes, sobol_count(level, sizes[1]), part, model.clustered)
            for part in range(sets)
        ]
        arrays = history.at(within).tested(model)
        fields = fields_of(inputs, teacher_weights(tested), inputs.used, *arrays)
        values = integrand.losses(fields, points, rate=measure is None)[..., 0]
        weights = tested.probabilities(history.t[within])[:, inputs.used]
        found[:, within] = np.sum(values.reshape(sets, *weights.shape) * weights, axis=-1)
    return found


def _quantity(
    model: FieldModel, history: History, measure: str | None, tolerance: float
) -> tuple[Array, Array]:
    """Return a quantity and its error at each time."""
    least = 1e-14 if measure else max(RATE_GOAL, tolerance / 10)
    means, errors, _ = refined(
        model,
        len(history.t),
        lambda level, times: _by_set(model, history.at(times), measure, level, SCRAMBLINGS)[
            ..., None
        ],
        lambda values: np.maximum(tolerance * np.abs(values).max(), least),
    )
    unseen = 0 if measure else 3 / (2 * SCRAMBLINGS * sobol_count(1, 1))  # too rare for any point
    return means[:, 0], np.maximum(errors[:, 0], unseen)


def sampled(
    model: FieldModel, history: History, tolerance: float, controls: Sequence[History] = ()
) -> tuple[dict[str, Array], str]:
    """Return each quantity and its ``NAME_error`` at each time, and a warning if that is large.

    The points are refined until the error is within ``tolerance`` of the largest value. The error
    includes the change to each of the ``controls``, which are less accurate solutions.
    """
    found, warning = dict[str, Array](), ""
    for name, measure in names_of(model).items():
        value, error = _quantity(model, history, measure, tolerance)
        least = 1e-14 if measure else RATE_ALLOWED
        if not error.max() <= max(max(tolerance, ALLOWED) * np.abs(value).max(), least):
            warning = f"the quadrature of {name} did not reach its tolerance: see {name}_error"
        if controls:
            own, *others = (_by_set(model, each, measure, 1, 1)[0] for each in (history, *controls))
            error = error + gap(own, others)
        found |= {name: value, f"{name}_error": error}
    return found, warning


def roughly(model: FieldModel, history: History) -> dict[str, Array]:
    """Return each quantity from one small set of points, which suits differences of students."""
    return {name: _by_set(model, history, key, 1, 1)[0] for name, key in names_of(model).items()}
