"""The theory at a finite N, against the simulations that it replaces."""

import functools
from collections.abc import Iterator

import numpy as np

import baselines
import learndyn as ld
from timing import cpu_seconds

RUNS = 200
"""The spread of n runs has the relative error 1/sqrt(2 n), which is then 5%."""
RANDOM = ld.Committee(K=2, M=2, eta=1.5, start="random")


def rows() -> Iterator[str]:
    slow = RUNS * cpu_seconds(functools.partial(baselines.committee_machine, alpha=100), 1)
    for name, model in (
        ("an exact start", ld.Committee(K=2, M=2, eta=1, perturbation=0.3, label_noise=0.1)),
        ("a random start", RANDOM),
    ):
        quick = cpu_seconds(functools.partial(ld.solve, model, np.arange(101), N=1000), 2)
        found = f"{slow / quick:.0f}x ({slow:.3g} s against {quick:.3g} s)"
        yield f"mean and spread to t = 100, from {name}: {found}"
    lengths = functools.partial(ld.plateau_length, RANDOM, paths=1000)
    end = lengths(N=10**5).plateau_length.item()
    slow = 1000 * cpu_seconds(functools.partial(ld.simulate, RANDOM, [end], N=10**5), 2)
    quick, huge = (cpu_seconds(functools.partial(lengths, N=N), 2) for N in (10**5, 10**12))
    yield f"plateau lengths at N = 1e5: {slow / quick:.0f}x ({slow:.3g} s against {quick:.3g} s)"
    yield f"N = 1e12 takes {huge / quick:.2f} times as long"
