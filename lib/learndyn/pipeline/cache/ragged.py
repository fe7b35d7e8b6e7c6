"""Datasets of any shapes in one NetCDF file, which is how a block is stored.

Each variable is the concatenation of its flattened values in all datasets. An attribute lists each
dataset's variables, with their dimensions and shapes.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr


def packed(datasets: Sequence[xr.Dataset]) -> xr.Dataset:
    values, layouts = defaultdict(list), []
    for dataset in datasets:
        variables = []
        for name, each in dataset.variables.items():
            values[str(name)].append(each.values.ravel())
            variables.append([name, each.dims, each.shape, name in dataset.coords])
        layouts.append([variables, dataset.attrs])
    flat = {f"all_{name}": (f"index_{name}", np.concatenate(each)) for name, each in values.items()}
    layout = json.dumps(layouts, default=lambda array: array.tolist())
    return xr.Dataset(flat, attrs={"layout": layout})


def unpacked(stored: xr.Dataset) -> list[xr.Dataset]:
    datasets, used = [], Counter[str]()
    for variables, attributes in json.loads(stored.attrs["layout"]):
        data: dict[str, Any] = {}
        coordinates: dict[str, Any] = {}
        for name, dims, shape, is_coordinate in variables:
            start = used[name]
            used[name] += math.prod(shape)
            values = stored.variables[f"all_{name}"].values[start : used[name]].reshape(shape)
            (coordinates if is_coordinate else data)[name] = dims, values
        datasets.append(xr.Dataset(data, coordinates, attributes))
    return datasets
