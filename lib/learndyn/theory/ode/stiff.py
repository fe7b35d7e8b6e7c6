"""An implicit ODE solver for a wide input spectrum, at a cost linear in the number of its bands.

The bands are coupled only through the covariance C of the fields. With C as extra unknowns, the
Jacobian has one block for each band and a few dense rows and columns, so its factors stay sparse.
"""

import numpy as np
from scipy import integrate, sparse

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.order_parameters import MeanStep, OdeState
from learndyn.theory.ode import equations
from learndyn.theory.ode.equations import expand_rows, mean_steps
from learndyn.theory.ode.system import OdeSystem

TOLERANCE = 1e-11
MIN_RATIO, MIN_DURATION = 30, 1000
"""The thresholds on lambda_max/lambda_min and eta lambda_max t, for input eigenvalues lambda."""
MIN_PERTURBATION = 1e-7
"""An implicit method would damp a growing mode that starts below this."""

covariance = kernel()(equations.covariance)
derivative = kernel()(equations.derivative)
expand = kernel()(equations.expand)


def is_suitable(odes: list[OdeSystem], end: float) -> bool:
    """Tell whether to use the implicit solver. ``odes`` has a system per phase of training."""
    first = odes[0]
    if len(first.eigenvalues) == 1 or first.model.fraction or first.model.class_means:
        return False
    if first.model.optimiser != "sgd":
        return False
    if not all(ode.averager.exact or ode.averager.smooth for ode in odes):
        return False
    sizes = np.abs(np.concatenate([[0], *map(np.ravel, first.state(first.start).overlaps)]))
    gaps = np.diff(np.unique(sizes))
    if np.any((gaps > 1e-14) & (gaps < MIN_PERTURBATION)) or np.any((sizes > 0) & (sizes < 1e-13)):
        return False
    return any(
        ode.eigenvalues.max() > MIN_RATIO * ode.eigenvalues[ode.eigenvalues > 0].min()
        and ode.eigenvalues.max() * ode.model.timeline.eta.peak(end) * end > MIN_DURATION
        for ode in odes
    )


def solver(
    ode: OdeSystem, t: float, y: Array, end: float, tolerance: float, scales: Array
) -> integrate.OdeSolver:
    """Return a BDF solver for y, of typical size ``scales``, and the fields' covariances."""
    (bands, n, _, K, _), _, sign, source, entries = layout = ode.layout
    count, h, pairs = len(y), 1e-7, np.triu_indices(K, m=n)
    band, position = np.where(entries < bands * n * n, np.divmod(entries, n * n), -1)
    scale = 1e-6 / ode.eigenvalues.max()  # so small that no dense row is taken as a pivot
    c = np.arange(bands * n * n).reshape(bands, n, n)[:, *pairs].T  # (pairs, bands): indices in z
    rows, j = np.nonzero(sign[c])
    weights = scale * ode.eigenvalues[j] * sign[c[rows, j]]
    to_C = sparse.csr_array((weights, (rows, source[c[rows, j]])), shape=(len(c), count))
    structure = ode.parameters.structure

    def extended(y: Array) -> Array:
        return np.concatenate([y, to_C @ y])

    def jacobian(t: float, x: Array) -> sparse.csc_array:
        y, p, every = x[:count], ode.parameters.at(t), np.arange(count)
        C = covariance(state := expand(y, layout), p)
        states = expand_rows(y[None], layout)

        def mean_at(C: Array) -> MeanStep:
            return MeanStep._make(each[0] for each in mean_steps(states, C[None], p, structure))

        def flow(state: OdeState, mean: MeanStep) -> Array:
            return derivative(t, state, p, mean, structure.optimiser, layout, np.empty(count))

        base, parts = flow(state, mean := mean_at(C)), []
        for each in np.unique(position[position >= 0]):  # vary one c_jab in all bands at once
            varied, column = position == each, np.full(bands + 1, -1)
            column[band[varied]] = np.flatnonzero(varied)
            rows = np.flatnonzero(column[band] >= 0)
            change = flow(expand(y + h * varied, layout), mean)
            parts.append(((change - base)[rows] / h, rows, column[band[rows]]))
        for index in np.flatnonzero(position < 0).tolist():  # vary an output weight or a bias
            slope = (ode(t, y + h * (every == index)) - base) / h
            parts.append((slope, every, np.full(count, index)))
        for index, (i, a) in enumerate(zip(*pairs, strict=True), start=count):  # vary C_ia
            moved = C.copy()
            moved[i, a] = moved[a, i] = C[i, a] + h
            change = flow(state, mean_at(moved))
            parts.append(((change - base) / (h * scale), every, np.full(count, index)))
        slopes, rows, columns = map(np.concatenate, zip(*parts, strict=True))
        top = sparse.csr_array((np.nan_to_num(slopes), (rows, columns)), shape=(count, len(x)))
        return sparse.vstack([top, to_C @ top], format="csc")

    atol = tolerance * np.append(scales, np.full(len(c), scales.max()))
    options = {"rtol": tolerance, "atol": atol, "jac": jacobian}
    return integrate.BDF(lambda t, x: extended(ode(t, x[:count])), t, extended(y), end, **options)
