"""The search for the best schedule, against one plain run of the committee."""

import functools
from collections.abc import Iterator

import learndyn as ld
from learndyn.theory.control import field_model
from timing import cpu_seconds, in_plain_runs


def rows() -> Iterator[str]:
    """Yield each measurement. `ld.optimal_schedule` would remember its first result."""
    for name, horizon, keys in (
        ("clean", 120, {"perturbation": 0.01}),
        ("noisy", 80, {"perturbation": 0.1, "label_noise": 0.3}),
    ):
        model = ld.Committee(K=2, M=2, **keys)
        seconds = cpu_seconds(functools.partial(field_model.run, model, horizon=horizon))
        yield in_plain_runs(f"Best schedule, K = M = 2, {name}, horizon {horizon}", seconds)
