"""Print the measurements of the bench_*.py that are named, as in ``run.py perceptron``.

By default all are run but ``whole``, which builds every figure.
"""

import importlib
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    found = {path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")}
    for name in sys.argv[1:] or sorted(found - {"whole"}):
        for row in importlib.import_module(f"bench_{name}").rows():
            print(row, flush=True)
