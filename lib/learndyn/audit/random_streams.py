"""Comparing a recomputed result with one whose random numbers another version of learndyn drew.

Versions may draw other numbers from the same seed, so a difference shows no fault. Such results can
be compared only statistically.
"""

import contextlib
from pathlib import Path

import numpy as np
import xarray as xr
from scipy import stats

from learndyn import paths
from learndyn.audit.verdicts import root_of
from learndyn.models.perceptron import Perceptron
from learndyn.pipeline.cache import fingerprints, storage
from learndyn.pipeline.cache.records import RunRecord
from learndyn.runs.request import Described

FALSE_ALARM = 1e-3
"""The chance that two correct simulations are reported as further apart than chance explains."""


def draws_random_numbers(request: Described) -> bool:
    """Tell whether a computation is a built-in simulation, or a theory that uses random samples."""
    if request["kind"] == "simulation":
        return request["network"] != "experiment"
    if request["method"] == "early_stopping":
        return (
            request["network"] != "perceptron" or not Perceptron.parse(request["model"]).is_hebbian
        )
    if request["method"] == "plateau_length":
        return request["options"].get("N") is not None
    return (
        request["method"] in ("mean-field", "finite-size")
        or request["options"].get("from_run") is not None
    )


def explains_difference(old: RunRecord, new: RunRecord) -> bool:
    """Tell whether two results differ, use random numbers, and come from different versions."""
    may_differ = old["version"] != new["version"] and draws_random_numbers(new["request"])
    return may_differ and bool(fingerprints.differences(old["sketch"], new["sketch"]))


def describe(old: RunRecord, new: RunRecord, dataset: xr.Dataset, file: Path | None) -> list[str]:
    """Return lines that name both versions and, if possible, compare old and new statistically."""
    cause = (
        f"learndyn {old['version']} drew its random numbers, and this version ({new['version']}) "
        "may draw others from the same seed"
    )
    if samples := old.get("samples", {}).keys() & new["samples"].keys():
        beyond = [
            name
            for name in sorted(samples)
            if not fingerprints.within_errors(old["samples"][name], new["samples"][name])
        ]
        if beyond:
            return [cause, f"old and new differ by more than their errors in {', '.join(beyond)}"]
        return [cause, "old and new agree within their stated errors"]
    if dataset.sizes.get("run", 0) > 1 and file and (stored := _stored_run(old, file)):
        return [cause, _compare_means(stored, dataset)]
    return [cause, f"install learndyn {old['version']} to repeat it exactly"]


def _stored_run(record: RunRecord, file: Path) -> xr.Dataset | None:
    """Return the recorded arrays: from the audited file, or from the cache of its project."""
    cached = (root_of(file) or Path()) / paths.run_path(record["request"]["kind"], record["key"])
    with contextlib.suppress(Exception):  # absent or damaged, which the verdict reports
        dataset = storage.from_bytes((file if file.suffix == ".nc" else cached).read_bytes())
        if storage.arrays_digest(dataset) == record["arrays"]:
            return dataset
    return None


def _compare_means(old: xr.Dataset, new: xr.Dataset) -> str:
    """Return a line on whether old and new means agree, by t-tests with Bonferroni's correction."""
    runs, gaps = new.sizes["run"], {}
    for name in old.data_vars.keys() & new.data_vars.keys():
        a, b = old[name].variable, new[name].variable
        if "run" in a.dims and a.dtype.kind == "f" and a.sizes == b.sizes:
            with np.errstate(all="ignore"):  # a run that diverged holds inf or NaN
                variance = sum(v.var("run", ddof=1, skipna=False).values for v in (a, b)) / runs
                gap = abs((a - b).mean("run", skipna=False).values) / np.sqrt(variance)
            # Values that are the same in every run, up to rounding, have no standard error.
            gaps[name] = gap[np.isfinite(gap) & (variance > 1e-24)]
    if not (count := sum(gap.size for gap in gaps.values())):
        return "no value varies between its runs, so the means cannot be compared"
    largest, worst = max((gap.max(initial=0), str(name)) for name, gap in gaps.items())
    agree = 2 * count * stats.t.sf(largest, runs - 1) > FALSE_ALARM
    verdict = "agree within chance" if agree else "differ by more than chance explains"
    return f"old and new means {verdict}: at most {largest:.1f} standard errors, in {worst}"
