"""The literal method, with the weight noise made instead by noise on the teacher's input."""

import functools

import xarray as xr

from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import Perceptron
from learndyn.simulators.perceptron.literal import train
from learndyn.simulators.perceptron.training import simulate


def run(model: Perceptron, options: SimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    return simulate(functools.partial(train, noisy="teacher"), model, options, threads)
