"""Checks for keys of a committee that cannot be combined."""

from typing import Any

from learndyn.exceptions import Conflict
from learndyn.models.input_checks import changed
from learndyn.models.limits import MOST_UNITS

WITH_PRECONDITIONING = frozenset(
    {"K", "M", "alpha", "activation", "teacher_activation", "T", "v", "label_noise", "natural"}
    | {"order", "Q0", "R0", "w0", "perturbation", "start", "eta", "eta_w", "gamma", "gamma_w"}
)
"""The model keys that may be set together with `natural` or `eta: local`."""


def check(model: Any) -> None:
    """Raise `Conflict` if a `Committee` has keys that are valid alone but not together."""
    if model.g.kinked and min(row[i] for i, row in enumerate(model.first_Q)) <= 0:
        raise Conflict("must give each unit a length: at 0 it has no gradient", "Q0")
    if model.target:
        _check_target(model)
    _check_tasks(model)
    if model.drift and (model.spectrum or model.fraction):
        other = "spectrum" if model.spectrum else "batch fraction"
        raise Conflict(f"cannot be combined with a {other}", "drift")
    if model.local:
        _check_local_rate(model)
    if model.natural:
        _check_natural_gradient(model)
    for key in model.changed_keys() if model.preconditioned else ():
        if key not in WITH_PRECONDITIONING:
            raise Conflict(f"is not covered by {_preconditioner(model)}", key)
    if model.preconditioned and not model.same_units:
        raise Conflict(f"is not covered by {_preconditioner(model)}", "teacher_activation")


def _preconditioner(model: Any) -> str:
    return "natural gradient" if model.natural else "eta: local"


def _check_target(model: Any) -> None:
    cause = "cannot be combined with target: write it into that function"
    for key in changed(model, "v", "teacher_activation", "teacher_bias"):
        raise Conflict(cause, key)
    if model.all_tasks.v is not None:
        raise Conflict(cause, "tasks", "v")


def _check_tasks(model: Any) -> None:
    count, v = model.all_tasks.count, model.all_tasks.v
    if model.tasks is None and model.task != 1:
        raise Conflict("needs tasks, such as {count: 2}", "task")
    if isinstance(model.task, tuple) and len(model.task) != count:
        raise Conflict(f"has {len(model.task)} probabilities for {count} tasks", "task")
    if isinstance(model.task, int) and model.task > count:
        raise Conflict(f"should be one of the {count} tasks, which count from 1", "task")
    if v is not None and model.v != 1:
        raise Conflict("has no effect beside tasks.v, which sets the weights of every task", "v")
    if isinstance(v, tuple) and (len(v), len(v[0])) != (count, model.M):
        cause = f"should have the size count x M = {count} x {model.M}, not {len(v)} x {len(v[0])}"
        raise Conflict(cause, "tasks", "v")
    if model.teachers > MOST_UNITS:
        raise Conflict(f"times M should be at most {MOST_UNITS}", "tasks", "count")


def _check_local_rate(model: Any) -> None:
    if not model.g.pair:
        raise Conflict("must be erf, linear or relu with eta: local", "activation")
    for name in "gamma", "eta_w", "gamma_w":
        if getattr(model.timeline, name):
            cause = "that rate is derived for fixed output weights and no decay"
            raise Conflict(f"must be 0 with eta: local, as {cause}", name)


def _check_natural_gradient(model: Any) -> None:
    if not model.g.natural:
        name = model.activation if isinstance(model.activation, str) else "these"
        cause = f"the Fisher matrix is not inverted for {name} units"
        raise Conflict(f"needs erf units: {cause}", "natural")
    if model.trains_w:
        cause = "the Fisher matrix covers the first layer only"
        raise Conflict(f"needs fixed output weights: {cause}", "natural")
    singular = "makes the Fisher matrix singular, and natural gradient needs its inverse"
    if 0 in model.first_w:
        raise Conflict(f"holds a 0, which {singular}", "w0")
    Q = model.first_Q
    for i in range(model.K):
        if any(2 * abs(Q[i][k]) >= (1 - 1e-9) * (Q[i][i] + Q[k][k]) for k in range(i)):
            raise Conflict(f"has two equal or opposite units, which {singular}", "Q0")
