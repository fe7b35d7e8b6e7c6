"""The exact solution of Hebbian learning at any alpha (Rae, Sollich and Coolen).

On the training set the student's field is x = R y + Delta1 + T Delta2. Delta1, the crosstalk of
the other examples, is Gaussian with variance V. Delta2, the example's own visits, is a Poisson sum
with the characteristic function

    <exp(ik Delta2)> = exp(int ds (exp(ik K(s)) - 1)/alpha).

Densities and E_tr are Fourier integrals, taken by the midpoint rule. Its only error is aliasing,
which vanishes once the step in k is below 2 pi over the range of the field; that range is bounded
in advance, so the results are good to rounding.
"""

import math
import warnings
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
    aligned_chance,
    generalisation_error,
    lean,
    noise_levels,
    prediction_error,
    signal,
)
from learndyn.theory.exact.hebbian_kernel import NODES, SPECTRUM_WIDTH, WEIGHTS, Memory, recall
from learndyn.theory.polar.error_estimates import tau_error, with_errors

Complex = NDArray[np.complexfloating]

LABELS = np.array([-1, 1])
MAX_NODES = 5_000_000
ROUNDING = 1e-11
"""The relative error of the quadrature over past updates, and of their exponential decay."""


def run(model: Perceptron, options: TheoryOptions) -> xr.Dataset:
    """Return the order parameters, the errors and, if asked, the densities; each with its error."""
    timeline, drive_error = model.timeline.surveyed(options.t[-1]), tau_error(model)
    best = perturbed = _solution(model, timeline, options)
    if options.y is not None and best.conditional_density.isnull().any():
        warnings.warn("P(x | y, T) is a point mass while Q = R^2; it is given as NaN", stacklevel=2)
    if drive_error or timeline.perturbed() != timeline:
        perturbed = _solution(model, timeline.perturbed(), options, drive_error)
    return with_errors(model, best, perturbed, ROUNDING)


def _solution(
    model: Perceptron, timeline: Timeline, options: TheoryOptions, drive_error: float = 0
) -> xr.Dataset:
    students = [recall(model, timeline, t, drive_error) for t in options.t]
    R, S, log_unit = np.array([(each.R, each.S, each.log_unit) for each in students]).T
    E_p = prediction_error(model.teacher, R, S)
    E_tr = [
        _training_error(model, student) if _remembers(model, student) else fresh
        for student, fresh in zip(students, E_p, strict=True)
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


def _remembers(model: Perceptron, student: Memory) -> bool:
    """Tell whether training examples differ from fresh ones."""
    return model.restricted and student.K.size > 0 and student.S > 0


def _reach(model: Perceptron, student: Memory, deviation: float) -> float:
    """Bound |Gaussian of this deviation| + Delta2, but for a chance of 1e-15 (Bernstein)."""
    reach = SPECTRUM_WIDTH * deviation
    if _remembers(model, student):
        reach += student.a / model.alpha + SPECTRUM_WIDTH * math.sqrt(student.b / model.alpha)
        reach += 24 * student.K.max()
    return reach


def _in_blocks(
    function: Callable[[Array], NDArray[np.generic]], values: Array, width: int
) -> Array:
    """Apply a function that makes ``width`` numbers from each value, in bounded memory."""
    blocks = np.array_split(values, 1 + values.size * width // 1_000_000)
    return np.concatenate([function(block) for block in blocks])


def _count(student: Memory, step: float) -> int:
    count = SPECTRUM_WIDTH / student.S / step
    if not count <= MAX_NODES:
        raise SolverError(
            "the student is so nearly aligned with the teacher that its fields cannot be resolved: "
            "ask for t = 0, or for a later time"
        )
    return math.ceil(count)


def _midpoints(student: Memory, period: float) -> tuple[Array, Array]:
    """Return nodes k and weights dk that leave no aliasing within this period."""
    step = 2 * math.pi / period
    k = (np.arange(_count(student, step)) + 0.5) * step
    return k, np.full(k.shape, step)


def _graded(student: Memory, frequency: float) -> tuple[Array, Array]:
    """Return Gauss-Legendre panels that follow this frequency, and shrink to 1/R towards k = 0."""
    width = 12 / frequency
    even = np.arange(1 + math.ceil(_count(student, width / len(NODES)) / len(NODES))) * width
    halvings = np.arange(1, max(math.log2(2 * width * abs(student.R)), 1) + 1)
    edges = np.sort(np.concatenate([even, width / 2**halvings]))
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (1 + NODES)).ravel(), (half * WEIGHTS).ravel()


def _spectrum(model: Perceptron, student: Memory, k: Array, dk: Array) -> tuple[Array, Complex]:
    """Return k, and there dk/pi times the characteristic function of Delta1 + Delta2."""

    def visits(k: Array) -> Complex:
        phase = k[:, None] * student.K
        return ((1j * np.sin(phase) - 2 * np.sin(phase / 2) ** 2) * student.ds).sum(axis=1)

    exponent = -((k * student.S) ** 2) / 2 + 0j
    if _remembers(model, student):
        exponent += _in_blocks(visits, k, student.K.size) / model.alpha
    return k, np.exp(exponent) * dk / math.pi


def _invert(k: Array, spectrum: Complex, z: Array, reach: float) -> Array:
    """Return the density at z from its spectrum; it is zero beyond the reach."""

    def at(z: Array) -> Array:
        phase = z[:, None] * k
        return (np.cos(phase) * spectrum.real + np.sin(phase) * spectrum.imag).sum(axis=1)

    density = np.zeros(z.shape)
    inside = np.abs(z) < reach
    density[inside] = np.maximum(_in_blocks(at, z[inside], k.size), 0)
    return density


def _training_error(model: Perceptron, student: Memory) -> float:
    """Return the chance that the aligned field x T is negative (Gil-Pelaez).

    For a nearly aligned student the field's range is vast beside its spread, but the signal R y
    makes the integrand oscillate only through a wedge. Graded panels then need far fewer nodes.
    """
    if abs(student.R) < 100 * student.S or model.teacher.tau:
        nodes = _midpoints(student, _reach(model, student, math.hypot(student.R, student.S)))
    else:
        wedge = abs(student.R) * model.teacher.signal * model.teacher.wedge
        nodes = _graded(student, _reach(model, student, student.S) + wedge)
    k, spectrum = _spectrum(model, student, *nodes)
    spectrum *= signal(model.teacher, k * student.R)
    return float(np.clip(0.5 - np.sum(spectrum.imag / k), 0, 1))


def _densities(model: Perceptron, student: Memory, x: Array) -> Array:
    """Return P(x), and the density of the aligned field x T.

    For an odd teacher the first is the even part of the second.
    """
    length = math.hypot(student.R, student.S)
    if length == 0:
        return np.full((2, *x.shape), np.nan)
    if not _remembers(model, student):
        u = np.clip(x / length, -40, 40)
        density = np.exp(-(u**2) / 2) / (length * math.sqrt(2 * math.pi))
        if not model.restricted:
            return np.array([density, density * np.nan])
        right = aligned_chance(model.teacher, student.R / length * u, student.S / length)
        return np.array([density, 2 * density * right])
    reach = _reach(model, student, length)
    k, spectrum = _spectrum(model, student, *_midpoints(student, 2 * reach))
    aligned = spectrum * signal(model.teacher, k * student.R)
    plain = aligned.real + 1j * spectrum.imag * lean(model.teacher, k * student.R)
    return np.array([_invert(k, each, x, reach) for each in (plain, aligned)])


def _conditional_density(model: Perceptron, student: Memory, x: Array, y: Array) -> Array:
    """Return P(x | y, T): the density of Delta1 + Delta2 at T (x - R y)."""
    z = (x[:, None] - student.R * y)[..., None] * LABELS
    if student.S == 0:
        return np.full(z.shape, np.nan)
    reach = _reach(model, student, student.S)
    return _invert(*_spectrum(model, student, *_midpoints(student, 2 * reach)), z, reach)
