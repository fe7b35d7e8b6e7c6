"""The Hebb rule on a restricted set of binary patterns, without touching J at each step.

The rule never reads the student, so a stretch of training gives

    J <- decay J + sum_mu c_mu T_mu xi_mu,

where c_mu adds up what is left of the visits to example mu. J and the fields are built only at the
times to measure. Given the same seed, the result equals the literal method's to rounding.
"""

import functools
from typing import Any

import numpy as np
import xarray as xr

from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import Perceptron
from learndyn.simulators.ensemble import Trial, run_all
from learndyn.simulators.lanes import LANES
from learndyn.simulators.perceptron.measure import Log, dataset
from learndyn.simulators.perceptron.patterns import Patterns
from learndyn.simulators.perceptron.setting import Setting


def run(model: Perceptron, options: SimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    return dataset(model, options, run_all(functools.partial(_train, model), options, threads))


def _train(model: Perceptron, trial: Trial) -> dict[str, Any]:
    setting, log = Setting(model, trial), Log(trial.options)
    patterns = Patterns(setting.key, setting.examples, setting.N, trial.pause)
    labels = setting.labels(patterns.fields([setting.B])[0], model.teacher.flip_at(0))
    eta, gamma = model.timeline.eta, model.timeline.gamma
    J, waiting = setting.J, []
    for done, stretch in enumerate(trial.stretches(1 << 18), start=1):
        c = np.zeros(setting.examples)
        for steps in stretch:
            t = np.arange(steps.start, steps.stop) / setting.N
            rates, decays = eta.at(t) / setting.N, 1 - gamma.at(t) / setting.N
            kept = np.cumprod(np.append(1.0, decays[::-1]))[::-1]  # from each step to the last
            c = kept[0] * c + np.bincount(setting.order(steps), rates * kept[1:], len(c))
            J = kept[0] * J
        J = J + patterns.combination(c * labels)
        log.student(J, setting)
        waiting.append(J)
        if len(waiting) == LANES or done == len(trial.options.t):
            for fields in patterns.fields(waiting):
                log.training_set(fields, labels)
            waiting.clear()
    return log.values
