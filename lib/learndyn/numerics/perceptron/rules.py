"""The learning rules, written once for theory and simulation.

A rule gives the modulation f in J <- J + (eta/N) f T xi. Its arguments are the aligned field
h = x T, the squared length Q, the cosine rho and sine s of the angle to the teacher, the noise
level Lambda that it expects, and its own constants. s is passed because 1 - rho^2 rounds to
nothing late in learning.
"""

import functools
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from numba import cfunc, types

from learndyn.exceptions import RuleError
from learndyn.models.functions.function import MAX_PARAMETERS
from learndyn.models.perceptron import Perceptron
from learndyn.models.rule import OwnRule
from learndyn.numerics.compiling.jit import Pointer, callback, helper
from learndyn.numerics.compiling.user_functions import CONSTANTS, KEPT, compile_function

Constants = tuple[float, ...]
Modulation = Callable[[float, float, float, float, float, Constants], float]

SIGNATURE = types.float64(*[types.float64] * 5, CONSTANTS)


def hebb(h: float, Q: float, rho: float, s: float, Lambda: float, own: Constants) -> float:
    return 1.0


def perceptron(h: float, Q: float, rho: float, s: float, Lambda: float, own: Constants) -> float:
    return 1.0 if h <= 0 else 0.0


def adatron(h: float, Q: float, rho: float, s: float, Lambda: float, own: Constants) -> float:
    return max(-h, 0.0)


def cutoff(h: float, Q: float, rho: float, s: float, Lambda: float, own: Constants) -> float:
    """AdaTron on the mistakes with -h/sqrt(Q) < width tan(theta); on all of them while rho <= 0."""
    return -h if h < 0 and -h * rho < own[0] * s * math.sqrt(Q) else 0.0


def optimal(h: float, Q: float, rho: float, s: float, Lambda: float, own: Constants) -> float:
    """f = sqrt(Q) (tan(theta)^2/T) surprise(h/(T sqrt(Q))), T the tangent to the noisy teacher."""
    if s == 0:
        return 0.0
    omega, noise = own[0], own[1]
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
"""The rules that give 0 for every h > 0."""


@functools.cache
def _compiled(name: str) -> Any:
    return callback(SIGNATURE, FORMULAS[name])


@functools.lru_cache(maxsize=KEPT)
def _as_built_in(call: Any) -> Any:
    """Give a user's rule the arguments of ours."""
    compiled = cfunc(SIGNATURE)(lambda h, Q, rho, s, Lambda, own: call((h, Q, rho), own))
    return Pointer(compiled, SIGNATURE)


@dataclass(frozen=True)
class CompiledRule:
    """A model's rule, ready to pass to a kernel."""

    name: str
    function: Any
    constants: Constants
    lazy: bool

    def fail(self, h: float, Q: float, rho: float) -> NoReturn:
        """Report the arguments for which the rule gave no number."""
        raise RuleError(
            f"{self.name} gave NaN or infinity, or raised an error, at h = {h:.6g}, "
            f"Q = {Q:.6g}, rho = {rho:.6g}",
            "rule",
        )


def compile_rule(model: Perceptron) -> CompiledRule:
    """Return a model's rule."""
    if isinstance(model.rule, OwnRule):
        call, constants = compile_function(model.rule, "rule")
        function = _as_built_in(call)
    else:
        function = _compiled(model.rule.name)
        width = model.rule.width
        constants = (width,) if width else (model.teacher.signal, model.teacher.noise)
    padded = (*map(float, constants), *[0.0] * MAX_PARAMETERS)[:MAX_PARAMETERS]
    lazy = not isinstance(model.rule, OwnRule) and model.rule.name in LAZY
    return CompiledRule(model.rule.name, function, padded, lazy)


def overlap_in_use(model: Perceptron) -> dict[str, str]:
    """Return the attribute that names the optimal rule's form; warn if that changes the result."""
    stages = [stage for _, stage in model.stages if stage.rule.name == "optimal"]
    for stage in (each for each in stages if each.blind and each.option("overlap") == "known"):
        plain = stage.eta == 1 and not stage.timeline.gamma
        unforeseen = stage.clusters or stage.teacher.wedge or stage.teacher.tau or stage.drift
        if not plain or stage.restricted or unforeseen:
            warnings.warn(
                "from Q0 = 0 the optimal rule takes sqrt(Q) for rho, and in this model the two "
                "differ. Say overlap: sqrtQ to accept that, or start from a positive R0",
                stacklevel=2,
            )
            break
    forms = dict.fromkeys("sqrtQ" if stage.blind else "known" for stage in stages)
    return {"overlap": ", ".join(forms)} if stages else {}
