"""Measuring a command with all its children."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# A child's peak memory starts from its parent's, so a small process stands in between.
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


def python(*arguments: str, folder: Path | None = None) -> Usage:
    """Run Python with these arguments. numba's cache is the folder's own, if there is one."""
    variables = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-c", WATCHER, sys.executable, *arguments]
    return Usage(*json.loads(subprocess.check_output(command, cwd=folder, env=variables)))


def snakemake(folder: Path, *arguments: str) -> Usage:
    return python("-m", "snakemake", *arguments, folder=folder)
