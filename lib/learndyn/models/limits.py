"""Limits on the size of inputs and computations, so that a typo cannot exhaust the machine."""

import os
from dataclasses import dataclass

from learndyn.exceptions import InputError
from learndyn.models.base import Count, Frozen, Positive

MOST_UNITS = 512
"""The most students, teachers or classes of a network."""
OPERATIONS_PER_SECOND = 5e9
"""The approximate speed of one core, in the units of `Cost.operations`."""


@dataclass(frozen=True)
class Cost:
    """An estimate of the work and memory that one computation needs."""

    steps: float = 0
    operations: float = 0
    memory: float = 0
    """Bytes for each thread."""
    output: float = 0
    """The count of numbers in the result."""
    updates: float = 0
    """The number of batch updates that the theory computes one by one."""
    base_seconds: float = 0
    """A fixed time in seconds, added to the time of the operations."""

    @property
    def seconds(self) -> float:
        return self.base_seconds + self.operations / OPERATIONS_PER_SECOND

    def then(self, other: "Cost") -> "Cost":
        """Return the combined cost of this computation and ``other``, done one after the other."""
        return Cost(
            self.steps + other.steps,
            self.operations + other.operations,
            max(self.memory, other.memory),
            self.output + other.output,
            self.updates + other.updates,
            self.base_seconds + other.base_seconds,
        )

    def memory_gb(self, threads: int = 1) -> float:
        return (self.memory * threads + 32 * self.output) / 1e9


class Limits(Frozen):
    """Upper limits on the size of inputs and computations."""

    file_kb: Positive = 100
    """The size of a figure file, in kilobytes."""
    nesting: Count = 20
    """The depth of lists and mappings in a figure file, with aliases expanded."""
    values: Count = 50_000
    """The number of values in a figure file, with aliases expanded."""
    data_mb: Positive = 50
    """The size of a file of `data`, in megabytes."""
    data_rows: Count = 100_000
    """The rows of `data` in one figure; its record holds them all."""
    curves: Count = 200
    """The curves in one figure; each simulated point of a scan counts as one."""
    points: Count = 20_000
    """The points on one grid of times, fields or parameters in a figure."""
    cells: Count = 100_000
    """The points of all scans and maps in one figure, and the entries of its matrices."""
    lines: Count = 1000
    """The lines in one figure: one for each quantity of each curve."""
    rows: Count = 5_000_000
    """The number of data points on a figure's lines, which are the rows of its CSV."""
    runs: Count = 100_000
    """The runs of one simulation."""
    steps: Positive = 1e11
    """The training steps of one simulation, over all its runs."""
    updates: Positive = 1e7
    """The number of batch updates, t/`batch.fraction`, in one solution, scan or map."""
    operations: Positive = 1e14
    """The operations of one simulation over all its runs, or of one solution, scan or map."""
    memory_gb: Positive = 8
    """The estimated memory of one simulation, solution, scan or map, in gigabytes."""
    job_seconds: Positive = 10
    """The estimated time of one job. Longer work is [split](building.md#blocks)."""

    def check(self, name: str, amount: float, *key: str | int) -> None:
        """Raise InputError at ``key`` if ``amount`` exceeds the limit called ``name``."""
        limit = getattr(self, name)
        if amount > limit:
            raise InputError(
                f"past the limit on {name}: {amount:.6g} is more than {limit:g}. To allow it, "
                f"raise limits.{name} in config/config.yaml (in Python, pass "
                f"limits={{'{name}': ...}}; to an audit, --limit {name}=...)",
                *key,
            )

    def afford(self, cost: Cost, *key: str | int) -> None:
        """Raise InputError if the memory, steps, updates or operations exceed their limit."""
        self.check("memory_gb", cost.memory_gb(), *key)
        self.check("steps", cost.steps, *key)
        self.check("updates", cost.updates, *key)
        self.check("operations", cost.operations, *key)

    def threads(self, cost: Cost, wanted: int) -> int:
        """Return as many of the wanted threads as the memory allows."""
        while wanted > 1 and cost.memory_gb(wanted) > self.memory_gb:
            wanted -= 1
        return wanted


def available_cores() -> int:
    """Return the number of cores that this process may use, which a cluster may restrict."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
