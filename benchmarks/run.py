"""Print the measurements of each bench_*.py here, or of those named: ``run.py perceptron``."""

import importlib
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    found = sorted(path.stem for path in Path(__file__).parent.glob("bench_*.py"))
    for name in [f"bench_{name}" for name in sys.argv[1:]] or found:
        for row in importlib.import_module(name).rows():
            print(row, flush=True)
