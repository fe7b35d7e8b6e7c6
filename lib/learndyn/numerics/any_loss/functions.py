"""A `Learner`'s loss, gradient and measures, compiled, with the places of their arguments."""

import functools
import json
import math
from typing import Any, NamedTuple

import numpy as np

from learndyn import usercode
from learndyn.exceptions import Key
from learndyn.models.layers import parse_field
from learndyn.models.learner import ARRAYS, FieldFunction, Learner
from learndyn.numerics.arrays import Indices
from learndyn.numerics.compiling.array_functions import compile_array_function
from learndyn.numerics.compiling.pointers import (
    Closure,
    CompiledFunction,
    compile_builtin,
    compile_formulas,
    compile_user_function,
)

X, W, Q, R, Y, LABEL = range(len(ARRAYS))
"""The arrays from which a function reads."""


def places_of(names: tuple[str, ...], K: int, tokens: int) -> Indices:
    """Return (array, i, j) for each named argument, counted from 0.

    Fields are flattened, so that x[k,l] is x[k L + l]. Q and R are places in `Student.overlaps`.
    """
    places = np.zeros((len(names), 3), np.int64)
    for place, (letter, indices) in zip(places, map(parse_field, names), strict=True):
        array, (i, j, *_) = ARRAYS.index(letter), (*(index - 1 for index in indices), 0, 0)
        place[:] = (
            (array, i * tokens + j, 0) if array in (X, Y) else (array, i, j + K * (array == R))
        )
    return places


class Placed(NamedTuple):
    """A compiled function, with the `places_of` its arguments and of its slopes."""

    function: CompiledFunction
    reads: Indices
    writes: Indices


def _softmax(x: Any, n: int, values: Any, slopes: Any, wanted: int, constants: Any) -> None:
    """Evaluate ln sum_k exp(x_k) - x_label. The label is the last argument; constants[0] is K."""
    K = int(constants[0])
    for i in range(n):
        label, largest, others = x[K * n + i], x[i], 0.0
        if not (1 <= label <= K and label == int(label)):
            values[i] = math.nan
            continue
        own = int(label) - 1
        for k in range(K):
            largest = max(largest, x[k * n + i])
        for k in range(K):
            term = math.exp(x[k * n + i] - largest)
            others += term * (k != own)
            if wanted:
                slopes[k * n + i] = term
        deficit = largest - x[own * n + i]
        total = others + math.exp(-deficit)
        values[i] = deficit + math.log(total) if deficit or others > 1e-4 else math.log1p(others)
        if wanted:
            scale = 1 / total
            for k in range(K):
                slopes[k * n + i] *= scale
            slopes[own * n + i] = -others * scale


@functools.lru_cache(maxsize=16)
def _softmax_of(K: int) -> CompiledFunction:
    closure = Closure(compile_builtin("softmax", _softmax), np.array([float(K)]))
    names = *(f"x{k + 1}" for k in range(K)), "label"
    return CompiledFunction(closure, "softmax", names, ("loss",), None, K)


def _shapes(model: Learner) -> dict[str, tuple[int, ...]]:
    K, M, tokens = model.K, model.M, (model.token_count,) * bool(model.tokens)
    sizes = (K, *tokens), (len(model.w0),), (K, K), (K, M), (M, *tokens), ()
    return dict(zip(ARRAYS, sizes, strict=True))


def _compiled(model: Learner, given: FieldFunction, key: Key, as_rule: bool) -> CompiledFunction:
    shapes, differentiated = _shapes(model), key == ("loss",) and not model.gradient
    if given.formula is not None:
        varied = sum(ARRAYS.index(name[0]) < Y for name in given.given if name != "label")
        return compile_user_function(given, *key, varied=varied * differentiated)
    taken = {name: shapes[name] for name in given.given}
    varied = sum(math.prod(shape) for name, shape in taken.items() if ARRAYS.index(name) < Y)
    returns = shapes["x"] if as_rule else ()
    return compile_array_function(given, taken, varied * differentiated, returns, *key)


def placed(model: Learner, given: Any, *key: str | int) -> Placed:
    """Return the loss, a measure, or one part of `gradient`. The result is cached."""

    def make() -> Placed:
        is_softmax, as_rule = isinstance(given, str), key[0] == "gradient"
        function = _softmax_of(model.K) if is_softmax else _compiled(model, given, key, as_rule)
        reads = places_of(function.arguments, model.K, model.token_count)
        return Placed(function, reads, reads[: function.varied])

    described = given if isinstance(given, str) else given.describe()
    settings = key, described, _shapes(model), bool(model.gradient)
    return usercode.cached(json.dumps(settings, default=id), make)


def step_of(model: Learner) -> Placed:
    """Return the function whose slopes give the step: `gradient`, or else the loss."""
    if not (parts := model.gradient_parts):
        return placed(model, model.loss, "loss")
    if parts[0][1].formula is None:
        function = placed(model, parts[0][1], *parts[0][0]).function
    else:
        function = compile_formulas([given for _, given in parts], "gradient")
    fields = np.array([(X, k, 0) for k in range(model.K * model.token_count)])
    return Placed(function, places_of(function.arguments, model.K, model.token_count), fields)


def all_of(model: Learner, measure: str | None = None) -> list[Placed]:
    """Return each part of `gradient` that is no constant, and then the loss; or one ``measure``."""
    if measure:
        return [placed(model, model.measure[measure], "measure", measure)]
    parts = [(key, given) for key, given in model.gradient_parts if given.given]
    return [placed(model, given, *key) for key, given in [*parts, (("loss",), model.loss)]]
