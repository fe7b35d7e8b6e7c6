"""Measuring a command with all its children."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

REPEATS = 3

# A child's peak memory starts at its parent's, so the command runs under a small process.
WATCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
if done.returncode:
    sys.exit(done.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
print(json.dumps([time.perf_counter() - start, used.ru_utime + used.ru_stime, megabytes]))
"""


@dataclass
class Usage:
    wall: float
    cpu: float
    megabytes: float
    """The peak of the largest process."""


def environment(folder: Path | None) -> dict[str, str]:
    """Return variables that give a project its own compiled code, so that a new one has none."""
    return os.environ | ({"NUMBA_CACHE_DIR": str(folder / "results/compiled")} if folder else {})


def python(*arguments: str, folder: Path | None = None, **variables: str) -> Usage:
    command = [sys.executable, "-c", WATCHER, sys.executable, *arguments]
    printed = subprocess.check_output(command, cwd=folder, env=environment(folder) | variables)
    return Usage(*json.loads(printed))


def snakemake(folder: Path, *arguments: str, **variables: str) -> Usage:
    return python("-m", "snakemake", *arguments, folder=folder, **variables)


def empty_workflow() -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Snakefile").write_text('rule all:\n    input: "Snakefile"\n')
        return snakemake(Path(folder), "--cores", "all")


def against_empty_workflow(name: str, ours: Callable[[], float], clock: str) -> str:
    """Alternate with the empty workflow, and report the median ratio of the times."""
    pairs = [(ours(), getattr(empty_workflow(), clock)) for _ in range(REPEATS)]
    ratios = sorted(measured / baseline for measured, baseline in pairs)
    measured, baseline = map(statistics.median, zip(*pairs, strict=True))
    spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
    times = f"{measured:.2f} s against {baseline:.2f} s"
    return f"{name}: {ratios[REPEATS // 2]:.2f}x empty ({spread}; {times})"
