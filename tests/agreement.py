"""Shared ways to compare a result with something independent."""

import json
from pathlib import Path

import numpy as np
import xarray as xr

import learndyn as ld

CHANCE = 4
"""The standard errors that count as chance, and that a control must exceed.

A Gaussian goes further once in 16,000 draws, so a new seed fails a test of 100 values about once
in 150. The tests of distributions in test_random.py have a p of the same order, 1e-3.
"""


def reference(name):
    return json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text())


def without_errors(result):
    """A result without the stated error of each variable."""
    return result.drop_vars([name for name in result if name.endswith("_error")])


def assert_solves(case, **options):
    model = getattr(ld, case["network"])(**case["model"])
    result = ld.solve(model, case["t"], case.get("x"), **options)
    for name, expected in case["expected"].items():
        np.testing.assert_allclose(result[name], expected, case["rtol"], case["atol"], err_msg=name)
    return model, result


def distance(runs, expected, finite_size=0.0):
    """The largest gap between the mean over runs and a theory, in standard errors.

    A gap of `finite_size`, which should be of order 1/N, is allowed first.
    """
    error = runs.std("run", ddof=1) / np.sqrt(runs.sizes["run"])
    gap = np.maximum(abs(runs.mean("run", skipna=False) - expected) - finite_size - 1e-12, 0)
    return float((gap / (error + 1e-300)).max(skipna=False))


def moments(runs):
    """The first and second moments of every value that a simulation gives."""
    values = without_errors(runs).values()
    flat = np.hstack([each.values.reshape(runs.sizes["run"], -1) for each in values])
    return xr.DataArray(np.hstack([flat, (flat - flat.mean(0)) ** 2]), dims=("run", "which"))


def two_sample_distance(a, b):
    """The largest gap between two ensembles' means, in standard errors."""
    variance = a.var("run", ddof=1) / a.sizes["run"] + b.var("run", ddof=1) / b.sizes["run"]
    gap = abs(a.mean("run", skipna=False) - b.mean("run", skipna=False))
    return float((gap / np.sqrt(variance + 1e-24)).max(skipna=False))
