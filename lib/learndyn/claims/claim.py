"""Checking a statement from a source text (a claim) against computed numbers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

MAX_Z, MAX_Z_OF_MANY = 4, 4.5
"""The largest z-score accepted as chance, for a few values and for about twenty. With 32 runs,
about one seed in 500 exceeds either."""


@dataclass(frozen=True)
class Check:
    """One comparison of what a source says with what is computed."""

    what: str
    source: str
    computed: str
    passed: bool
    control: bool = False


def _text(values: Any) -> str:
    if np.isnan(values).any():
        raise ArithmeticError("it gave NaN")
    return ", ".join(f"{value:.6g}" for value in np.ravel(values))


def near(what: str, source: Any, computed: Any, tolerance: float) -> Check:
    """Return a check that the computed numbers are within an absolute tolerance of the source's."""
    passed = bool(np.all(np.abs(np.asarray(computed) - np.asarray(source)) <= tolerance))
    return Check(what, f"{_text(source)} (to {tolerance:.2g})", _text(computed), passed)


def between(what: str, computed: Any, low: float = -math.inf, high: float = math.inf) -> Check:
    """Return a check that the computed numbers lie strictly between ``low`` and ``high``."""
    passed = bool(np.all((low < np.asarray(computed)) & (np.asarray(computed) < high)))
    bounds = {"above": low, "below": high}
    ends = [f"{word} {end:g}" for word, end in bounds.items() if math.isfinite(end)]
    return Check(what, " and ".join(ends), _text(computed), passed)


def control(check: Check) -> Check:
    """Mark a check as testing our correction. A source is judged wrong only if such checks pass."""
    return replace(check, control=True)


def exponent(t: Any, values: Any) -> float:
    """Return the slope between the last two points of a log-log plot."""
    t, values = np.asarray(t), np.abs(np.asarray(values))
    return float(np.log(values[-1] / values[-2]) / np.log(t[-1] / t[-2]))


def z_score(samples: Any, expected: Any) -> Any:
    """Return the distance of the mean over the first axis from a value, in standard errors."""
    samples = np.asarray(samples)
    error = samples.std(axis=0, ddof=1) / math.sqrt(len(samples))
    return (samples.mean(axis=0) - np.asarray(expected)) / error


Checks = Iterator[Check]


class Claims:
    """The claims of one module. Use an instance as a decorator, with an id and a statement.

    ``calibration`` checks the solvers that they use against known values. If it fails, no claim is
    judged.
    """

    def __init__(self, calibration: Callable[[], Checks]) -> None:
        self._calibration = calibration
        self._claims: list[tuple[str, str, Callable[[], Checks]]] = []

    def __call__(self, name: str, statement: str) -> Callable[[Callable[[], Checks]], None]:
        return lambda checks: self._claims.append((name, statement, checks))

    def examine(self) -> list[dict[str, Any]]:
        """Run the checks of every claim, and return the entries for results/claims.json."""
        found = judge(self._calibration)
        missed = [check["what"] for check in found["checks"] if not check["passed"]]
        cause = f"a solver misses known values: {'; '.join(missed)}" if missed else found["reason"]
        unchecked = judge(lambda: iter(())) | {"reason": cause}
        return [
            {"id": name, "statement": text, **(unchecked if cause else judge(checks))}
            for name, text, checks in self._claims
        ]


def judge(claim: Callable[[], Checks]) -> dict[str, Any]:
    """Return a claim's verdict: "holds", "partly" or "erratum" if all, some or no checks pass.

    So a claim that fails only in special cases needs a check of the ordinary ones as well. The
    verdict is "not checked" after an exception, if a `control` (a check of our correction) fails,
    or if another check fails and there is no `control`.
    """
    checks: list[Check] = []
    reason = None
    try:
        checks.extend(claim())
    except (ArithmeticError, RuntimeError, ValueError) as error:
        reason = f"the computation failed: {error}"
    passed = [check.passed for check in checks if not check.control]
    if failed := [check.what for check in checks if check.control and not check.passed]:
        reason = f"our own correction does not hold either: {'; '.join(failed)}"
    elif not passed:
        reason = reason or "no computation decides it"
    elif not (all(passed) or any(check.control for check in checks)):
        reason = reason or "we compute something else, but no correction confirms that"
    verdict = "holds" if all(passed) else "partly" if any(passed) else "erratum"
    stated = [check for check in checks if not check.control]
    return {
        "source_value": "; ".join(f"{check.what}: {check.source}" for check in stated),
        "computed_value": "; ".join(f"{check.what}: {check.computed}" for check in stated),
        "verdict": "not checked" if reason else verdict,
        "reason": reason,
        "checks": [asdict(check) for check in checks],
    }
