"""The exact solution of Hebbian learning at any alpha (Rae, Sollich and Coolen).

On the training set the student's field is x = R y + Delta1 + T Delta2. Delta1 comes from the other
examples, and is Gaussian with variance Q - R^2. Delta2 sums the weights K(s) (see `hebbian_kernel`)
of the updates on this example, at Poisson times s. It has the characteristic function

    <exp(ik Delta2)> = exp(int ds (exp(ik K(s)) - 1)/alpha).

Densities and E_tr are Fourier integrals, taken by the midpoint rule. Its only error is aliasing,
which vanishes once the step in k is below 2 pi over the range of the field; that range is bounded
in advance, so only rounding errors remain.
"""

import math
from collections.abc import Callable

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from learndyn.exceptions import SolverError
from learndyn.models.options import TheoryOptions
from learndyn.models.perceptron import Perceptron
from learndyn.models.schedules.forms import Timeline
from learndyn.numerics.arrays import Array
from learndyn.numerics.perceptron.teacher_averages import (
    aligned_probability,
    characteristic_function,
    even_transform,
    generalisation_error,
    noise_levels,
    prediction_error,
)
from learndyn.numerics.quadrature.gauss import legendre_panels, normal_density
from learndyn.theory.exact.hebbian_kernel import NODES, SPECTRUM_WIDTH, HebbState, student_at
from learndyn.theory.polar.error_estimates import tau_error, with_errors

Complex = NDArray[np.complexfloating]

LABELS = np.array([-1, 1])
MAX_NODES = 5_000_000
ROUNDING = 1e-11
"""The relative error of the quadrature over past updates, and of their exponential decay."""


def run(model: Perceptron, options: TheoryOptions) -> xr.Dataset:
    """Return the overlaps, E_g, E_p, E_tr and any densities, each with its numerical error."""
    timeline, drive_error = model.timeline.fitted(options.t[-1]), tau_error(model)
    best = perturbed = _solution(model, timeline, options)
    if drive_error or timeline.perturbed() != timeline:
        perturbed = _solution(model, timeline.perturbed(), options, drive_error)
    return with_errors(model, best, perturbed, ROUNDING)


def _solution(
    model: Perceptron, timeline: Timeline, options: TheoryOptions, drive_error: float = 0
) -> xr.Dataset:
    students = [student_at(model, timeline, t, drive_error) for t in options.t]
    R, S, log_unit = np.array([(s.R, s.S, s.log_unit) for s in students]).T
    E_p = prediction_error(model.teacher, R, S)
    E_tr = [
        _training_error(model, student) if _reuses_examples(model, student) else on_fresh
        for student, on_fresh in zip(students, E_p, strict=True)
    ]
    with np.errstate(over="ignore", invalid="ignore"):
        unit, rho = np.exp(log_unit), R / np.hypot(R, S)
        Q = (np.hypot(R, S) * unit) ** 2
    curves = {"E_g": generalisation_error(R, S), "E_p": E_p, "E_tr": E_tr, "Q": Q, "R": R * unit}
    curves["rho"] = rho
    result = xr.Dataset(
        {name: ("t", values) for name, values in curves.items()} | noise_levels(model.teacher),
        coords={"t": list(options.t)},
    )
    if options.x is None:
        return result
    if not (np.abs(log_unit) < 600).all():
        raise SolverError("the student's length leaves the range of floating point: no density")
    x = np.array(options.x)
    pairs = list(zip(students, unit, strict=True))
    result.coords["x"] = x
    density, aligned = np.stack([_densities(model, s, x / u) / u for s, u in pairs], axis=1)
    result["density"] = ("t", "x"), density
    if model.restricted:
        result["aligned_density"] = ("t", "x"), aligned
    if options.y is not None:
        y = np.array(options.y)
        result.coords.update({"y": y, "T": LABELS})
        values = np.array([_conditional_density(model, s, x / u, y) / u for s, u in pairs])
        result["conditional_density"] = ("t", "x", "y", "T"), values
    return result


def _reuses_examples(model: Perceptron, student: HebbState) -> bool:
    """Tell whether the student's fields on training examples differ from those on fresh ones."""
    return model.restricted and student.K.size > 0 and student.S > 0


def _field_bound(model: Perceptron, student: HebbState, deviation: float) -> float:
    """Bound |Gaussian of this deviation| + Delta2, except with probability 1e-15 (Bernstein)."""
    reach = SPECTRUM_WIDTH * deviation
    if _reuses_examples(model, student):
        reach += student.a / model.alpha + SPECTRUM_WIDTH * math.sqrt(student.b / model.alpha)
        reach += 24 * student.K.max()
    return reach


def _in_blocks(
    function: Callable[[Array], NDArray[np.generic]], values: Array, width: int
) -> Array:
    """Return ``function(values)``, computed in blocks, as it needs ``width`` numbers per value."""
    blocks = np.array_split(values, 1 + values.size * width // 1_000_000)
    return np.concatenate([function(block) for block in blocks])


def _node_count(student: HebbState, step: float) -> int:
    count = SPECTRUM_WIDTH / student.S / step
    if not count <= MAX_NODES:
        raise SolverError(
            "the student is so nearly aligned with the teacher that its fields cannot be resolved: "
            "ask for t = 0, or for a later time"
        )
    return math.ceil(count)


def _midpoints(student: HebbState, period: float) -> tuple[Array, Array]:
    """Return the midpoint rule's frequencies k and weights dk, for fields within this period."""
    step = 2 * math.pi / period
    k = (np.arange(_node_count(student, step)) + 0.5) * step
    return k, np.full(k.shape, step)


def _graded(student: HebbState, frequency: float) -> tuple[Array, Array]:
    """Return Gauss-Legendre nodes k and weights dk for exp(i frequency k), finer near k = 0."""
    width = 12 / frequency
    even = np.arange(1 + math.ceil(_node_count(student, width / len(NODES)) / len(NODES))) * width
    halvings = np.arange(1, max(math.log2(2 * width * abs(student.R)), 1) + 1)
    edges = np.sort(np.concatenate([even, width / 2**halvings]))
    k, dk = legendre_panels(edges, len(NODES))
    return k.ravel(), dk.ravel()


def _spectrum(model: Perceptron, student: HebbState, k: Array, dk: Array) -> tuple[Array, Complex]:
    """Return k, and dk/pi times the characteristic function of Delta1 + Delta2 at k."""

    def visits(k: Array) -> Complex:
        phase = k[:, None] * student.K
        return ((1j * np.sin(phase) - 2 * np.sin(phase / 2) ** 2) * student.ds).sum(axis=1)

    exponent = -((k * student.S) ** 2) / 2 + 0j
    if _reuses_examples(model, student):
        exponent += _in_blocks(visits, k, student.K.size) / model.alpha
    return k, np.exp(exponent) * dk / math.pi


def _invert(k: Array, spectrum: Complex, z: Array, reach: float) -> Array:
    """Return the density at z by Fourier inversion. It is zero for |z| beyond ``reach``."""

    def at(z: Array) -> Array:
        phase = z[:, None] * k
        return (np.cos(phase) * spectrum.real + np.sin(phase) * spectrum.imag).sum(axis=1)

    density = np.zeros(z.shape)
    inside = np.abs(z) < reach
    density[inside] = np.maximum(_in_blocks(at, z[inside], k.size), 0)
    return density


def _training_error(model: Perceptron, student: HebbState) -> float:
    """Return the probability that the aligned field x T is negative, by the Gil-Pelaez formula.

    For a nearly aligned student the field's range is far larger than its spread, but the term R y
    makes the integrand oscillate only if the teacher has a wedge. Graded panels then need far fewer
    nodes than the midpoint rule.
    """
    if abs(student.R) < 100 * student.S or model.teacher.tau:
        nodes = _midpoints(student, _field_bound(model, student, math.hypot(student.R, student.S)))
    else:
        wedge = abs(student.R) * model.teacher.signal * model.teacher.wedge
        nodes = _graded(student, _field_bound(model, student, student.S) + wedge)
    k, spectrum = _spectrum(model, student, *nodes)
    spectrum *= characteristic_function(model.teacher, k * student.R)
    return float(np.clip(0.5 - np.sum(spectrum.imag / k), 0, 1))


def _densities(model: Perceptron, student: HebbState, x: Array) -> Array:
    """Return P(x) and the density of the aligned field x T, in shape (2, len(x)).

    If the mean label is odd in y, P(x) is the even part of the aligned density.
    """
    length = math.hypot(student.R, student.S)
    if length == 0:
        return np.full((2, *x.shape), np.nan)
    if not _reuses_examples(model, student):
        u = np.clip(x / length, -40, 40)
        density = normal_density(u) / length
        if not model.restricted:
            return np.array([density, density * np.nan])
        correct = aligned_probability(model.teacher, student.R / length * u, student.S / length)
        return np.array([density, 2 * density * correct])
    reach = _field_bound(model, student, length)
    k, spectrum = _spectrum(model, student, *_midpoints(student, 2 * reach))
    aligned = spectrum * characteristic_function(model.teacher, k * student.R)
    unaligned = aligned.real + 1j * spectrum.imag * even_transform(model.teacher, k * student.R)
    return np.array([_invert(k, part, x, reach) for part in (unaligned, aligned)])


def _conditional_density(model: Perceptron, student: HebbState, x: Array, y: Array) -> Array:
    """Return P(x | y, T), in shape (x, y, 2): the density of Delta1 + Delta2 at T (x - R y)."""
    z = (x[:, None] - student.R * y)[..., None] * LABELS
    if student.S == 0:
        return np.full(z.shape, np.nan)
    reach = _field_bound(model, student, student.S)
    return _invert(*_spectrum(model, student, *_midpoints(student, 2 * reach)), z, reach)
