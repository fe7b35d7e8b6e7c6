"""The threads, memory and time that a run asks of Snakemake, from its estimated cost."""

import json
import math

from learndyn.cache.records import encode
from learndyn.files import write_if_changed
from learndyn.paths import recipe_path
from learndyn.requests.limits import Limits
from learndyn.requests.request import Request

WORTH_THREADS = 5e10
"""Operations above which a simulation gains more from threads than from other jobs beside it."""
BASE_MB = 1000
BASE_MINUTES = 10
"""For the interpreter, its libraries and compiling."""
OPERATIONS_PER_MINUTE = 1e10
MINUTES_PER_POINT = 0.05
"""Both are several times slower than we measure, since a job past its time is killed."""
EXPERIMENT = {"mem_mb": 4000, "runtime": 240}
"""A guess, since nothing is known of what the user's own simulator costs."""


def leave(key: str, request: Request, limits: Limits, cores: int) -> None:
    """Write a run's needs beside its recipe, where a job on another machine also finds them."""
    cost = request.cost
    points = math.prod(len(values) for _, values in request.over)
    threads = 1
    if request.kind == "simulation" and cost.operations > WORTH_THREADS:
        threads = limits.threads(cost, min(cores, getattr(request.options, "runs", 1)))
    minutes = points * MINUTES_PER_POINT + cost.operations / OPERATIONS_PER_MINUTE / threads
    needs = {
        "threads": threads,
        "mem_mb": BASE_MB + math.ceil(1500 * cost.memory_gb(threads)),
        "runtime": BASE_MINUTES + math.ceil(minutes),
    }
    if request.method == "experiment":
        needs |= EXPERIMENT
    write_if_changed(recipe_path(key).with_suffix(".needs"), encode(needs).encode())


def of(key: str, name: str) -> int:
    """Return ``threads``, ``mem_mb`` or ``runtime`` (in minutes)."""
    path = recipe_path(key).with_suffix(".needs")
    return json.loads(path.read_bytes())[name] if path.exists() else 1
