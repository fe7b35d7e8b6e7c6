"""The learning rules, shared by theory and simulation.

A rule gives the modulation f in J <- J + (eta/N) f T xi. Its arguments are the aligned field h = x
T, the squared length Q, the cosine rho and sine s of the angle to the teacher, the flip
probability Lambda that it assumes, and its parameters. s is passed because 1 - rho^2 rounds to 0
late in learning.
"""

import functools
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numba import types

from learndyn.exceptions import FunctionError
from learndyn.models.functions.formula import Formula
from learndyn.models.functions.function import MAX_PARAMETERS
from learndyn.models.perceptron import Perceptron
from learndyn.models.rule import OwnRule
from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import Pointer, callback, helper, kernel
from learndyn.numerics.compiling.pointers import from_source
from learndyn.numerics.compiling.user_functions import CONSTANTS, MAX_CACHED, compile_function

Constants = tuple[float, ...]
Modulation = Callable[[float, float, float, float, float, Constants], float]

SIGNATURE = types.float64(*[types.float64] * 5, CONSTANTS)


def hebb(h: float, Q: float, rho: float, s: float, Lambda: float, params: Constants) -> float:
    return 1.0


def perceptron(h: float, Q: float, rho: float, s: float, Lambda: float, params: Constants) -> float:
    return 1.0 if h <= 0 else 0.0


def adatron(h: float, Q: float, rho: float, s: float, Lambda: float, params: Constants) -> float:
    return max(-h, 0.0)


def cutoff(h: float, Q: float, rho: float, s: float, Lambda: float, params: Constants) -> float:
    """Return -h if h < 0 and -h rho < width s sqrt(Q), else 0. The width is ``params[0]``."""
    return -h if h < 0 and -h * rho < params[0] * s * math.sqrt(Q) else 0.0


def optimal(h: float, Q: float, rho: float, s: float, Lambda: float, params: Constants) -> float:
    """Return f = sqrt(Q) (s/rho)^2/v surprise(h/(v sqrt(Q)), Lambda).

    v is the tangent of the student's angle to the noisy teacher. ``params`` holds omega, the cosine
    between the noisy and the clean teacher, and sqrt(1 - omega^2).
    """
    if s == 0:
        return 0.0
    omega, noise = params[0], params[1]
    slope = omega / math.sqrt(omega * omega * s * s + noise * noise)
    unit = math.sqrt(Q) / rho if Q > 0 else 1.0
    return unit * s * s * slope * surprise(h * slope / unit, Lambda)


@helper
def surprise(t: float, Lambda: float) -> float:
    """Return k phi(t)/(Lambda + k Phi(t)) with k = 1 - 2 Lambda, also where both underflow."""
    k, tail = 1 - 2 * Lambda, math.erfc(abs(t) / math.sqrt(2)) / 2
    chance = Lambda + k * tail if t < 0 else 1 - Lambda - k * tail
    if chance > 1e-280:
        return k * math.exp(-t * t / 2) / (math.sqrt(2 * math.pi) * chance)
    v = 1 / (t * t)
    return k * abs(t) / (1 - v * (1 - 3 * v * (1 - 5 * v * (1 - 7 * v * (1 - 9 * v)))))


FORMULAS = {rule.__name__: rule for rule in (hebb, perceptron, adatron, cutoff, optimal)}
LAZY = ("perceptron", "adatron", "cutoff")
"""The learning rules whose f is 0 for every h > 0."""


@functools.cache
def _compiled(name: str) -> Any:
    return callback(SIGNATURE, FORMULAS[name])


@functools.lru_cache(maxsize=MAX_CACHED)
def _formula_rule(formula: Formula) -> Pointer:
    """Compile a formula of h, Q, rho and its parameters, which are its variables x0, x1, ...."""
    lines = [f"x{3 + k} = params[{k}]" for k in range(len(formula.names) - 3)]
    lines = ["def over(x0, x1, x2, s, Lambda, params):", *lines, f"return {formula.python}"]
    return from_source("\n    ".join(lines), {}, SIGNATURE)


@functools.lru_cache(maxsize=MAX_CACHED)
def _python_rule(call: Any) -> Pointer:
    source = "def over(h, Q, rho, s, Lambda, params): return call((h, Q, rho), params)"
    return from_source(source, {}, SIGNATURE, call=call)


@kernel()
def _scaled_values(
    rule: Modulation, params: Constants, u: Array, Q: float, rho: float, Lambda: float
) -> Array:
    values, length, s = np.empty(len(u)), math.sqrt(Q), math.sqrt((1 - rho) * (1 + rho))
    for i in range(len(u)):
        values[i] = rule(u[i] * length, Q, rho, s, Lambda, params) / length
    return values


@dataclass(frozen=True)
class CompiledRule:
    """A model's learning rule, compiled and ready to pass to a kernel."""

    name: str
    function: Any
    constants: Constants
    lazy: bool

    def scaled_values(self, u: Array, Q: float, rho: float, Lambda: float = 0.0) -> Array:
        """Return F = f/sqrt(Q) at the aligned fields u = h/sqrt(Q), of shape (n,)."""
        return _scaled_values(self.function, self.constants, u, Q, rho, Lambda)

    def fail(self, h: float, Q: float, rho: float) -> NoReturn:
        """Raise FunctionError with the arguments at which the learning rule was not finite."""
        raise FunctionError(
            f"{self.name} gave NaN or infinity, or raised an error, at h = {h:.6g}, "
            f"Q = {Q:.6g}, rho = {rho:.6g}",
            "rule",
        )


def compile_rule(model: Perceptron) -> CompiledRule:
    if isinstance(model.rule, OwnRule) and model.rule.formula is not None:
        function, constants = _formula_rule(model.rule.parsed), model.rule.parameter_values
    elif isinstance(model.rule, OwnRule):
        call, constants = compile_function(model.rule, "rule")
        function = _python_rule(call)
    else:
        function = _compiled(model.rule.name)
        width = model.rule.width
        constants = (width,) if width else (model.teacher.signal, model.teacher.noise)
    padded = (*map(float, constants), *[0.0] * MAX_PARAMETERS)[:MAX_PARAMETERS]
    lazy = not isinstance(model.rule, OwnRule) and model.rule.name in LAZY
    return CompiledRule(model.rule.name, function, padded, lazy)


def overlap_in_use(model: Perceptron) -> dict[str, str]:
    """Return the dataset attribute that says whether the optimal rule uses rho or sqrt(Q).

    Warn if it uses sqrt(Q) by default in a model where the two differ.
    """
    stages = [stage for _, stage in model.stages if stage.rule.name == "optimal"]
    for stage in (s for s in stages if s.rho_from_Q and s.option("overlap") == "known"):
        plain = stage.eta == 1 and not stage.timeline.gamma
        mismatched = stage.clusters or stage.teacher.wedge or stage.teacher.tau or stage.drift
        if not plain or stage.restricted or mismatched:
            warnings.warn(
                "from Q0 = 0 the optimal rule takes sqrt(Q) for rho, and in this model the two "
                "differ. Say overlap: sqrtQ to accept that, or start from a positive R0",
                stacklevel=2,
            )
            break
    forms = dict.fromkeys("sqrtQ" if stage.rho_from_Q else "known" for stage in stages)
    return {"overlap": ", ".join(forms)} if stages else {}
