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
from learndyn.models.schedules.forms import Timeline
from learndyn.numerics.timeline import in_steps, pieces
from learndyn.simulators.ensemble import SingleRun, run_all
from learndyn.simulators.fast.patterns import Patterns
from learndyn.simulators.fast.simd import LANES
from learndyn.simulators.perceptron.measure import Log, dataset
from learndyn.simulators.perceptron.weights import Weights


def run(model: Perceptron, options: SimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    timeline = in_steps(model.stages, options.t[-1], options.N)
    train = functools.partial(_train, model, timeline)
    return dataset(model, options, run_all(train, options, threads))


def _train(model: Perceptron, timeline: Timeline, run: SingleRun) -> dict[str, Any]:
    weights, log = Weights(model, run), Log(run.options)
    patterns = Patterns(weights.key, weights.examples, weights.N, run.pause)
    y = patterns.fields([weights.B])[0]
    labels = weights.labels(y, weights.noise)
    J, waiting = weights.J, []
    for done, stretch in enumerate(run.stretches(1 << 18), start=1):
        c = np.zeros(weights.examples)
        for piece in (each for steps in stretch for each in pieces(timeline, steps, weights.N)):
            steps = range(piece.start, piece.stop)
            rates, decays = piece.table[0], np.broadcast_to(1 - piece.table[1], len(steps))
            kept = np.cumprod(np.append(1.0, decays[::-1]))[::-1]  # from each step to the last
            c = kept[0] * c + np.bincount(weights.order(steps), rates * kept[1:], len(c))
            J = kept[0] * J
        J = J + patterns.combination(c * labels)
        log.student(J, weights)
        waiting.append(J)
        if len(waiting) == LANES or done == len(run.options.t):
            for fields in patterns.fields(waiting):
                log.training_set(fields, labels, y)
            waiting.clear()
    return log.values
