"""The perceptron's simulators against the plain loops, at the loops' default settings."""

import functools
import resource
import subprocess
import sys
from collections.abc import Iterator

import numpy as np

import baselines
import learndyn as ld
from timing import speedup

LARGE_RUN = """
import numpy as np, learndyn as ld
ld.simulate(ld.Perceptron(alpha=0.5, gamma=0.5), np.linspace(0.5, 10, 20), N=100_000)
"""


def rows() -> Iterator[str]:
    """Yield each measurement. Memory comes first: a child's peak starts from its parent's."""
    subprocess.run([sys.executable, "-c", LARGE_RUN], check=True)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e6
    yield f"Hebb, N = 100,000 at alpha = 0.5: peak memory {peak:.0f} MB"

    hebb = ld.Perceptron(alpha=4, gamma=0.5)
    t, x = np.linspace(0.5, 10, 20), np.linspace(-9.9, 9.9, 100)
    yield speedup(
        "Hebb on a restricted set",
        baselines.restricted_hebbian,
        lambda: ld.simulate(hebb, t, N=5000, x=x, threads=1),
    )

    rosenblatt = ld.Perceptron(rule="perceptron")
    late = np.linspace(5, 100, 20)
    for inputs in ("gaussian", "binary"):
        yield speedup(
            f"perceptron rule, fresh {inputs} inputs",
            functools.partial(baselines.fresh_perceptron, binary=inputs == "binary"),
            functools.partial(ld.simulate, rosenblatt, late, N=1000, inputs=inputs, threads=1),
        )
