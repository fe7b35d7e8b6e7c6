"""The plain update of N weights: it serves every model, and is the reference for the others."""

import functools
from typing import Any

import numpy as np
import xarray as xr

from learndyn.core.arrays import Array, Indices
from learndyn.core.compiled import kernel
from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import Perceptron
from learndyn.simulators.bits import word, words_for
from learndyn.simulators.ensemble import Trial, run_all
from learndyn.simulators.perceptron.measure import Log, dataset
from learndyn.simulators.perceptron.setting import Setting


@kernel("void(u8, i8, f8[:, ::1])")
def _fill_binary(key: np.uint64, first: int, inputs: Array) -> None:
    count, N = inputs.shape
    for mu in range(count):
        for w in range(words_for(N)):
            bits = word(key, (first + mu) * words_for(N) + w)
            for bit in range(min(64, N - 64 * w)):
                inputs[mu, 64 * w + bit] = 2.0 * (bits >> np.uint64(bit) & np.uint64(1)) - 1.0


@kernel("void(f8[::1], f8[:, ::1], f8[::1], i8[::1], f8[::1], f8[::1])")
def _learn(
    J: Array, inputs: Array, labels: Array, order: Indices, rates: Array, decays: Array
) -> None:
    for step in range(len(order)):
        xi, push = inputs[order[step]], rates[step] * labels[order[step]]
        for i in range(len(J)):
            J[i] = decays[step] * J[i] + push * xi[i]


def run(model: Perceptron, options: SimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    return dataset(model, options, run_all(functools.partial(_train, model), options, threads))


def _train(model: Perceptron, trial: Trial) -> dict[str, Any]:
    setting, log = Setting(model, trial), Log(trial.options)

    def draw(examples: range) -> tuple[Array, Array]:
        inputs = np.empty((len(examples), setting.N))
        if trial.options.inputs == "binary":
            _fill_binary(setting.key, examples.start, inputs)
        else:
            setting.inputs.standard_normal(out=inputs)
        return inputs, setting.labels(np.einsum("mi,i->m", inputs, setting.B))

    inputs, labels = draw(range(setting.examples))
    J = setting.J
    for stretch in trial.stretches((1 << 18) // setting.N):
        for steps in stretch:
            if model.restricted:
                _learn(J, inputs, labels, setting.order(steps), *setting.rates(steps))
            else:
                _learn(J, *draw(steps), np.arange(len(steps)), *setting.rates(steps))
        log.student(J, setting.B)
        if model.restricted:
            log.training_set(np.einsum("mi,i->m", inputs, J), labels)
    return log.values
