"""The theory at a finite N, against the simulations that it replaces."""

import functools
from collections.abc import Iterator

import numpy as np

import learndyn as ld
from timing import cpu_seconds, plain_run, ratio

RUNS = 200
"""The spread of n runs has the relative error 1/sqrt(2 n), which is then 5%."""
RANDOM = ld.Committee(K=2, M=2, eta=1.5, start="random")


def rows() -> Iterator[str]:
    slow = RUNS * plain_run() / 3  # to t = 100
    for name, model in (
        ("an exact start", ld.Committee(K=2, M=2, eta=1, perturbation=0.3, label_noise=0.1)),
        ("a random start", RANDOM),
    ):
        quick = cpu_seconds(functools.partial(ld.solve, model, np.arange(101), N=1000))
        yield ratio(f"mean and spread to t = 100, from {name}", slow, quick)
    lengths = functools.partial(ld.plateau_length, RANDOM, paths=1000)
    end = lengths(N=10**5).plateau_length.item()
    slow = 1000 * cpu_seconds(functools.partial(ld.simulate, RANDOM, [end], N=10**5))
    quick, huge = (cpu_seconds(functools.partial(lengths, N=N), 1) for N in (10**5, 10**12))
    yield ratio("plateau lengths at N = 1e5", slow, quick)
    yield f"N = 1e12 takes {huge / quick:.2f} times as long"
