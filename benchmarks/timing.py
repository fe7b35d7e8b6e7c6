"""Comparing learndyn with its baselines, in CPU time."""

import functools
import time
from collections.abc import Callable

import baselines

ENOUGH_SECONDS = 1


def cpu_seconds(work: Callable[[], object], repeats: int = 2) -> float:
    """Return the least CPU time of several calls; taking the least leaves out compilation.

    Quick work is repeated until it fills a second.
    """
    times: list[float] = []
    while len(times) < repeats or len(times) * min(times) < ENOUGH_SECONDS:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


@functools.cache
def plain_run() -> float:
    """Return the CPU time of the committee's plain loop: K = M = 2 and N = 1,000, to t = 300."""
    return cpu_seconds(baselines.committee_machine)


def ratio(name: str, slow: float, quick: float) -> str:
    """Return a row of the report, from the baseline's time and learndyn's."""
    return f"{name}: {slow / quick:,.1f}x ({slow:.3g} s against {quick:.3g} s)"


def speedup(name: str, baseline: Callable[[], object], fast: Callable[[], object]) -> str:
    """Return a row for two functions that do the same training and the same measurements."""
    return ratio(name, cpu_seconds(baseline), cpu_seconds(fast))


def in_plain_runs(name: str, seconds: float) -> str:
    return f"{name}: {seconds / plain_run():.2g} plain runs ({seconds:.3g} s)"
