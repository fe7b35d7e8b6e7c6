"""The method ``coefficients``: the Hebb rule on a fixed set of binary inputs.

The rule never reads the student, so any number of steps gives

    J <- decay J + sum_mu c_mu T_mu xi_mu,

where T_mu is the label, and c_mu sums the decayed rates of the visits to example mu. A step changes
only c, and J is built when it is measured. From the same seed, the result equals that of
``literal`` up to rounding.
"""

import numpy as np
import xarray as xr

from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import Perceptron
from learndyn.numerics.learner import Student
from learndyn.numerics.perceptron.parts import parts_of
from learndyn.numerics.timeline import Piece
from learndyn.simulators.ensemble import SingleRun
from learndyn.simulators.fast.packed import PackedTrainer
from learndyn.simulators.perceptron.methods import simulate
from learndyn.simulators.plan import Plan, Stage
from learndyn.simulators.step import FINISHED, Bounds, Outcome
from learndyn.simulators.training import Start


class CoefficientTrainer(PackedTrainer):
    def __init__(self, plan: Plan, run: SingleRun, start: Start) -> None:
        super().__init__(plan, run, start)
        self._c, self.max_updates = np.zeros(self.set_size), 1 + 2**18 // plan.batch

    def advance(self, stage: Stage, piece: Piece, bounds: Bounds) -> Outcome:
        eta, gamma = piece.table[:2]
        decays = np.broadcast_to(1 - gamma * piece.batch, piece.stop - piece.start)
        left = np.cumprod(np.append(1.0, decays[::-1]))[::-1]  # from each step to the last
        rates = np.repeat(eta * left[1:], piece.batch)
        visits = np.bincount(self.example_numbers(piece), rates, self.set_size)
        self._c = left[0] * self._c + visits
        self.student.J[:] *= left[0]
        return FINISHED, piece.stop

    def current(self) -> Student:
        self.student.J[:] += self.patterns.combination(self._c * self.labelled[1])
        self._c[:] = 0
        return self.student


def run(model: Perceptron, options: SimulationOptions, threads: int) -> xr.Dataset:
    return simulate(CoefficientTrainer, Plan(model, options, parts_of), threads)
