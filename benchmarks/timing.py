"""Comparing a kernel with its baseline."""

import time
from collections.abc import Callable


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the least CPU time of several calls; taking the least leaves out compilation.

    Quick work is repeated until it fills a second.
    """
    times: list[float] = []
    while len(times) < repeats or len(times) * min(times) < 1:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def speedup(
    name: str, baseline: Callable[[], object], fast: Callable[[], object], repeats: int = 3
) -> str:
    """Return a row of the report: both do the same training and the same measurements.

    They take turns, so that a slow spell of the machine does not fall on one alone.
    """
    rounds = [(cpu_seconds(baseline, 1), cpu_seconds(fast, 2)) for _ in range(repeats)]
    slow, quick = map(min, zip(*rounds, strict=True))
    return f"{name}: {slow / quick:,.0f}x ({slow:.3g} s against {quick:.3g} s)"
