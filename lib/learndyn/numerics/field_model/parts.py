"""The `Parts` of a committee or a `Learner`, and the report of a NaN in one of their functions."""

from collections.abc import Iterator

import numpy as np

from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.models.learner import Learner
from learndyn.numerics.any_loss import functions
from learndyn.numerics.any_loss import parts as any_loss
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee import parts as committee
from learndyn.numerics.committee.layers import layers_of
from learndyn.numerics.compiling.pointers import MODEST, CompiledFunction
from learndyn.numerics.field_model.averages import inputs_of
from learndyn.numerics.field_model.labels import labels_of, target_fields, target_of
from learndyn.numerics.learner import Example, Optimiser, Parts, Student
from learndyn.numerics.optimisers.adam import Adam
from learndyn.numerics.optimisers.descent import Descent
from learndyn.numerics.optimisers.momentum import Momentum
from learndyn.numerics.optimisers.sign import Sign


def optimiser_of(model: FieldModel) -> Optimiser:
    if model.optimiser_name == "sign":
        return Sign()
    if model.variance_time:
        return Adam(float(model.momentum_time), float(model.variance_time))
    if model.momentum_time:
        return Momentum(float(model.momentum_time))
    return committee.optimiser_of(model) if isinstance(model, Committee) else Descent()


def parts_of(model: FieldModel, fast: bool = False, measure: str | None = None) -> Parts:
    """Return the `Parts` for one phase of training. With ``fast``, erf comes from a table.

    With the name of a `Learner`'s ``measure``, that function takes the place of the loss.
    """
    loss: committee.CommitteeLoss | any_loss.AnyLoss
    if isinstance(model, Learner):
        loss = any_loss.loss_of(model, measure)
    else:
        assert isinstance(model, Committee)
        loss = committee.loss_of(model, fast)
    labels = labels_of(model, loss.function, fast)
    return Parts(inputs_of(model), labels, loss, optimiser_of(model), float(model.drift))


def example_of(model: FieldModel) -> Example:
    """Return the arrays for one example of a committee or a `Learner`."""
    K, M, L, scalars = model.K, model.M, model.token_count, len(model.first_w)
    example = Example.zeros(K * L, M * L)
    if not isinstance(model, Learner):
        return example._replace(mask=np.ones(K * any(s.dropout != 0 for _, s in model.stages)))
    most = 2 * (K + M) * L + scalars + K * (K + M) + 1  # x1 and x[1,1] may both be arguments
    moves_along = any(any_loss.reads_overlaps(functions.step_of(each)) for _, each in model.stages)
    return example._replace(
        w_gradient=np.zeros(scalars),
        overlap_gradient=np.zeros((K * moves_along, K + M)),
        teacher_outputs=np.zeros(most),
        arguments=np.zeros(most),
        slopes=np.zeros(most),
    )


def _calls(
    model: FieldModel, student: Student, example: Example, measure: str | None
) -> Iterator[tuple[CompiledFunction, Array, bool]]:
    """Yield each function with its arguments (one column per call), and if its slope is used."""
    label = example.label[0]
    if target := target_of(model):
        yield target, example.y[target_fields(model, target), None], False
    if isinstance(model, Learner):
        for each in functions.all_of(model, measure):
            any_loss.gather(each.reads, student, example, label)
            yield each.function, example.arguments[: len(each.reads), None].copy(), True
    elif isinstance(model, Committee):
        layers = layers_of(model)
        if not (target or model.cluster_labels):
            yield layers.teacher.g, (example.y + model.teacher_bias)[None], False
        yield layers.student.g, example.x[None], True
        yield layers.loss, np.array([example.arguments[:1], [label]]), True


def report_nan(
    model: FieldModel,
    student: Student,
    example: Example,
    diverging: bool = False,
    measure: str | None = None,
) -> None:
    """Raise FunctionError that names the function that gave NaN for this example, if one did.

    If the run is ``diverging``, a NaN at large arguments is taken for overflow, and ignored.
    """
    if model.loss == "softmax" and (target := target_of(model)):
        y, label = example.y[target_fields(model, target)], example.label[0]
        if label == label and label not in range(1, model.K + 1):
            cause = f"but the classes of softmax are 1 to K = {model.K}"
            raise target.error(f"gives the label {label:.4g} {target.place(y)}, {cause}")
    for function, arguments, with_slopes in _calls(model, student, example, measure):
        for point in arguments.T[function.fails(arguments, with_slopes)]:
            if np.abs(point).max(initial=0) < (MODEST if diverging else np.inf):
                raise function.error(f"gives NaN, or fails, {function.place(point)}")
