"""Any rule on fresh Gaussian inputs, as an exact chain whose step costs the same at any N.

By rotational symmetry the student is its part R along the teacher and its length S across it. An
input has the components y and z along these two, and a chi-square c of N - 2 degrees of freedom in
all the other directions. With g = eta f T/N and d = 1 - gamma/N,

    R <- d R + g y,      S <- sqrt((d S + g z)^2 + g^2 c).

Clusters single out one more direction, the part of their axis across the teacher. The student has
the component P along it, and c loses one more degree of freedom.

A drifting teacher then turns towards a random direction, whose cosine with the part S is drawn.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import NO_CLUSTERS, Perceptron
from learndyn.numerics import random
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import helper, kernel
from learndyn.numerics.perceptron.rules import Modulation
from learndyn.numerics.perceptron.teacher import label, own_label
from learndyn.numerics.timeline import rates_of
from learndyn.simulators.ensemble import SingleRun
from learndyn.simulators.perceptron.step import (
    FINE,
    LAMBDA,
    LOG_UNIT,
    OUT_OF_RANGE,
    RULE_FAILED,
    Course,
    KernelModel,
    Trainer,
    modulate,
    rescaling,
    told,
)
from learndyn.simulators.perceptron.training import simulate

LONGEST = 1 << 22
"""Steps between returns to Python."""
BLOCK = 512
"""Examples that are drawn together."""
Y, Z, V, BLUR, FLIP, REST, TURN = range(7)
"""The streams of random numbers; the first four are also the rows of a block of examples."""


class Source(NamedTuple):
    """Where examples come from."""

    centre: Array
    """Empty, or a cluster's two components; the mirrored one teaches the same."""
    keys: Any
    block: Array
    room: Indices


@helper
def _draw(model: KernelModel, source: Source, first: int, count: int) -> None:
    """Fill the rows Y, Z and V with the components of examples, each times its label."""
    (centre, keys, block, room), noise = source, model.noise
    y, z, v, blur = block[Y, :count], block[Z, :count], block[V, :count], block[BLUR, :count]
    random.normals(keys[Y], first, y, room)
    random.normals(keys[Z], first, z, room)  # no label reads z, so z T is a unit Gaussian too
    if noise.blur:
        random.normals(keys[BLUR], first, blur, room)
    if len(centre):
        random.normals(keys[V], first, v, room)
        for i in range(count):
            y[i] += centre[0]
            v[i] += centre[1]
    key = keys[FLIP]
    for i in range(count if len(noise.tau) else 0):
        T = own_label(noise, y[i], random.uniform(key, first + i)[0])
        y[i] *= T
        v[i] *= T
    for i in range(0 if len(noise.tau) else count):
        T = label(noise, y[i], blur[i], random.uniform(key, first + i)[0] if noise.flip else 1.0)
        y[i] *= T
        v[i] *= T


@helper
def _next_mistake(block: Array, start: int, count: int, R: float, P: float, S: float) -> int:
    for i in range(np.uint64(start), np.uint64(count)):
        if not R * block[Y, i] + P * block[V, i] + S * block[Z, i] > 0:
            return int(np.int64(i))
    return count


@helper
def _turned(
    model: KernelModel, key: np.uint64, step: int, R: float, S: float
) -> tuple[float, float]:
    """Return R and S after the teacher's drift in a step."""
    z, used = random.normal(key, 2 * step * random.SPACING)
    rest = random.chi_square(key, used, model.N - 2)[0]
    keep, turn = 1 - model.drift, math.sqrt(model.drift * (2 - model.drift))
    unit = S / math.sqrt(z * z + rest)
    toward = keep * unit * z - turn * R
    return keep * R + turn * unit * z, math.sqrt(toward * toward + unit * unit * rest)


@kernel(_nrt=False)  # counting references would double the cost of a step
def _learn(
    rule: Modulation,
    model: KernelModel,
    notes: Array,
    student: Array,
    source: Source,
    stops: Indices,
    seen: Array,
) -> int:
    """Train until each of ``stops``; there fill a row of ``seen`` with R, P, S and two notes."""
    R, P, S = student[0], student[1], student[2]
    (centre, keys, block, _), step = source, model.piece.start
    freedom = model.N - 2 - (len(centre) > 0)
    Q = R * R + P * P + S * S
    rho, s = told(model, Q, R, P * P + S * S)
    for row in range(len(stops)):
        while step < stops[row]:
            first, step = step, min(step + BLOCK, stops[row])
            _draw(model, source, first, step - first)
            i, count = -1, step - first
            while True:
                i = _next_mistake(block, i + 1, count, R, P, S) if model.lazy else i + 1
                if i == count:
                    break
                y, z, v = block[Y, i], block[Z, i], block[V, i]
                f = modulate(rule, model, notes, R * y + P * v + S * z, Q, rho, s)
                if f == 0 and not model.restless:
                    continue
                if not math.isfinite(f):
                    return RULE_FAILED
                now = first + i
                rates = rates_of(model.piece, now)
                g, d = rates.eta * f, 1 - rates.gamma
                rest = random.chi_square(keys[REST], now * random.SPACING, freedom)[0] if f else 0.0
                across = (d * S + g * z) ** 2 + g * g * rest
                R, P, S = d * R + g * y, d * P + g * v, math.sqrt(across)
                factor = rescaling(model, notes, R * R + P * P + across, now)
                if factor != 1:
                    if math.isnan(factor):
                        return OUT_OF_RANGE
                    R, P, S = factor * R, factor * P, factor * S
                if model.drift:
                    R, S = _turned(model, keys[TURN], now, R, S)
                Q = R * R + P * P + S * S
                rho, s = told(model, Q, R, P * P + S * S)
        seen[row, 0], seen[row, 1], seen[row, 2] = R, P, S
        seen[row, 3], seen[row, 4] = notes[LAMBDA], notes[LOG_UNIT]
    student[0], student[1], student[2] = R, P, S
    return FINE


def run(model: Perceptron, options: SimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    return simulate(_train, model, options, threads)


def _train(course: Course, run: SingleRun) -> dict[str, Any]:
    model = course.model
    trainer = Trainer(course, aligned=bool(model.clusters))
    keys = run.generator().integers(2**64, size=7, dtype=np.uint64)
    clusters, lean = model.clusters or NO_CLUSTERS, model.lean0
    axis = np.array([clusters.alignment, clusters.across])
    centre = clusters.separation * axis if model.clusters else np.empty(0)
    source = Source(centre, keys, np.zeros((4, BLOCK)), np.empty(BLOCK, np.int64))
    student = np.array([model.R0, model.S0 * lean, model.S0 * math.sqrt(1 - lean * lean)])
    marks = np.array(run.options.steps)
    seen = np.tile([*student, trainer.notes[LAMBDA], 0], (len(marks), 1))
    for first in range(0, marks[-1], LONGEST):
        run.reach(first)
        for steps, for_kernel in trainer.parts(range(first, min(first + LONGEST, marks[-1]))):
            within = (marks > steps.start) & (marks <= steps.stop)
            stops = np.append(marks[within], steps.stop)
            rows = np.empty((len(stops), seen.shape[1]))
            rule = trainer.rule.function
            trainer.check(_learn(rule, for_kernel, trainer.notes, student, source, stops, rows))
            seen[within] = rows[:-1]
    R, P, S, Lambda, log_unit = seen.T
    D = R * axis[0] + P * axis[1]
    return {"R": R, "S": np.hypot(P, S), "D": D, "Lambda": Lambda, "log_unit": log_unit}
