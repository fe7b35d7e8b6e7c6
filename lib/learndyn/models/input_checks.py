"""Checks of the keys that describe the inputs and labels of a `Committee` or a `Learner`."""

from typing import Any

from learndyn.exceptions import Conflict, InputError
from learndyn.models.layers import parse_field
from learndyn.models.matrices import entries
from learndyn.models.schedules.shares import is_scheduled


def changed(model: Any, *keys: str) -> list[str]:
    """Return those of the keys that the model has, and that are not at their defaults."""
    return [key for key in model.changed_keys() if key in keys]


def check(model: Any) -> None:
    """Raise InputError if the keys of the inputs and labels do not fit together."""
    if min(entries(model.spikes, 1)) < 0:
        raise InputError("cannot be negative", "spikes")
    for key in changed(model, "T", "R0", "perturbation", "spikes") if not model.M else ():
        raise Conflict("needs fixed vectors, and M is 0", key)
    if model.mixture:
        model.mixture.check_means(model.M, model.token_count)
    if model.dataset:
        _check_dataset(model)
    for structure in changed(model, "mixture", "spikes", "dataset"):
        for key in changed(model, "tasks", "drift"):
            raise Conflict(f"cannot be combined with {structure}", key)
    for key in changed(model, "tasks", "drift") if model.restricted else ():
        raise Conflict("needs fresh examples, and so alpha = inf", key)
    if model.restricted and model.mixture and is_scheduled(model.mixture.weights):
        raise Conflict(
            "cannot change in time, since a fixed set is drawn once", "mixture", "weights"
        )
    teacher = changed(model, "target", "v", "teacher_activation", "teacher_bias")
    for key in teacher if model.cluster_labels else ():
        raise Conflict("has no effect, since each cluster has its label", key)
    if model.target:
        _check_target(model)


def _check_dataset(model: Any) -> None:
    for key in changed(model, "alpha", "spectrum", "mixture", "spikes", "tokens"):
        raise Conflict("cannot be combined with dataset, which gives the examples", key)
    if count := len(model.dataset.classes):
        cause = "the fixed vectors are the means of the data set's classes"
        if count != model.M:
            raise Conflict(f"should be {count}, since {cause}", "M")
        for key in changed(model, "T", "R0", "perturbation"):
            raise Conflict(f"cannot be set, since {cause}", key)


def _check_target(model: Any) -> None:
    given = model.target.given
    if model.target.formula is not None:
        for name in given:
            check_field(model, name, "target", "formula")
    elif model.tokens and len(given) != 1:
        cause = f"should take the array y before any parameters, but takes {len(given)} arguments"
        raise Conflict(cause, "target", "function")
    elif not model.M or (not model.tokens and len(given) != model.M):
        cause = f"should take M = {model.M} fields before any parameters, but takes {len(given)}"
        raise Conflict(cause, "target", "function")


def check_field(model: Any, name: str, *key: str | int) -> None:
    """Raise `Conflict` at ``key`` if the model has no field, scalar or overlap of this name."""
    letter, indices = parse_field(name)
    K, M, L = (f"K = {model.K}", model.K), (f"M = {model.M}", model.M), model.token_count
    count = len(model.first_w)
    sizes = {
        "x": [K],
        "y": [M],
        "Q": [K, K],
        "R": [K, M],
        "w": [(f"w0 has {count} entries", count)],
    }
    needed = sizes[letter]
    if letter in "xy":
        if len(indices) == 1 and L > 1:
            raise Conflict(
                f"uses {name}, but with tokens a field is {letter}[{indices[0]},l]", *key
            )
        needed.append((f"an example has {L} token{'s' * (L > 1)}", L))
    for index, (text, size) in zip(indices, needed, strict=False):
        if index > size:
            raise Conflict(f"uses {name}, but {text}", *key)
