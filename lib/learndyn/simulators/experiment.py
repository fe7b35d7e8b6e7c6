"""Running a user-written simulator, one run after another."""

import copy
import math
import random
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from learndyn import usercode
from learndyn.exceptions import InputError
from learndyn.models.experiment import Experiment
from learndyn.models.functions.function import definition_in
from learndyn.models.options import ExperimentOptions
from learndyn.numerics.arrays import Array
from learndyn.numerics.progress import Progress

FIRST_RUN_ALLOWANCE = 4
"""The first run often compiles or loads something, so it gets this multiple of the time limit."""


def run(experiment: Experiment, options: ExperimentOptions, threads: int) -> xr.Dataset:
    """Return all runs of a user-written simulator, on one thread, since it may use globals."""
    return run_until(experiment, options, math.inf)[0]


def run_until(
    experiment: Experiment, options: ExperimentOptions, seconds: float
) -> tuple[xr.Dataset, int | None]:
    """Return a dataset of the runs done, stopping after run 1, 2, 4, ... if ``seconds`` are over.

    Also return how many runs belong in one Snakemake job: the number done, if the time has passed;
    0 instead if a run depends on the runs before it; and None if time remained.
    """
    file = Path(str(experiment.file))
    line = definition_in(file, experiment.function).lineno
    place, runs = f"{file}, line {line}: {experiment.function}()", list[dict[str, Array]]()

    def guarded(work: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        try:
            return work(*arguments, **named)
        except (Exception, SystemExit) as error:
            raise InputError(usercode.explain_failure(file, error)) from None

    def one_run(number: int) -> dict[str, Array]:
        _seed_globals(options.seed, number, 1)
        rng = np.random.default_rng(np.random.SeedSequence(options.seed, spawn_key=(number, 0)))
        parameters = copy.deepcopy(experiment.parameters)
        result = guarded(function, np.array(options.t), rng, **parameters)
        return _checked(result, len(options.t), place)

    numbers, per_job = options.run_numbers, None
    with usercode.importing_beside(file), closing(Progress(options.runs, " runs")) as progress:
        _seed_globals(options.seed, 0, 2)
        function = guarded(usercode.run, file)[experiment.function]
        deadline = time.monotonic() + FIRST_RUN_ALLOWANCE * seconds
        for done, number in enumerate(numbers, start=1):
            runs.append(one_run(number))
            if runs[-1].keys() != runs[0].keys():
                first, last = (", ".join(runs[i]) for i in (0, -1))
                cause = f"returned {first} in run {numbers[0]}, but {last} in run {number}"
                raise InputError(f"{place} {cause}")
            progress.add(1)
            if done.bit_count() == 1 and time.monotonic() > deadline:
                # A run that depends on the runs before it would come out otherwise in another job.
                per_job = done if _are_equal(runs[0], one_run(numbers[0])) else 0
                break
            if done == 1:
                deadline = time.monotonic() + seconds
    values = {name: (("run", "t"), np.array([each[name] for each in runs])) for name in runs[0]}
    return xr.Dataset(values, {"run": np.arange(len(runs)), "t": np.array(options.t)}), per_job


def _are_equal(a: Mapping[str, Array], b: Mapping[str, Array]) -> bool:
    return a.keys() == b.keys() and all(np.array_equal(a[k], b[k], equal_nan=True) for k in a)


def _seed_globals(seed: int, number: int, purpose: int) -> None:
    """Seed the global random generators of Python, NumPy and, if it is imported, PyTorch."""
    state = int(np.random.SeedSequence(seed, spawn_key=(number, purpose)).generate_state(1)[0])
    random.seed(state)
    np.random.seed(state)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(state)


def _checked(result: Any, times: int, place: str) -> dict[str, Array]:
    """Return a copy of a run's result. Raise InputError unless each name has a number per time."""
    if not isinstance(result, Mapping) or not result:
        got = "an empty one" if isinstance(result, Mapping) else type(result).__name__
        raise InputError(f"{place} should return a mapping such as {{'E_g': errors}}, not {got}")
    checked = {}
    for name, values in result.items():
        if name in ("t", "run") or not (isinstance(name, str) and name.isidentifier()):
            cause = "a name has only letters, digits and _, and is neither t nor run"
            raise InputError(f"{place} returned the name {name!r}, but {cause}")
        try:
            checked[name] = np.asarray(values).astype(float, casting="same_kind")
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{place} should return real numbers as {name}: {error}") from None
        if checked[name].shape != (times,):
            cause = f"one number for each of the {times} times in t"
            raise InputError(
                f"{place} returned {name} with the shape {checked[name].shape}, but should give "
                f"{cause}"
            )
    return checked
