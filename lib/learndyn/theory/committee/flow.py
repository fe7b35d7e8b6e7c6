"""The equations as a flow on a vector: of all order parameters, or of those a symmetry leaves."""

import numpy as np
from numpy.typing import NDArray

from learndyn.components.arrays import Array, Indices
from learndyn.components.committee.averages import Steering, averages, steered, steering_of
from learndyn.components.committee.divergence import size
from learndyn.components.committee.overlaps import Overlaps, covariance
from learndyn.components.committee.units import Units
from learndyn.components.compiled import kernel
from learndyn.components.timeline import Rates, rates_at
from learndyn.models.committee import Committee

ACCURACY = 1e-11
"""Of the overlaps near a stable state, between the solver's steps. It sets the floor of E_g."""

_Q, _R, _W, _T, _V = range(5)


@kernel()
def _velocity(
    g: Units,
    z: Array,
    rates: Rates,
    noise: float,
    steering: Steering | None,
    wanted: NDArray[np.bool_],
) -> Array:
    """Return dz/dt for z = (C, u). Of dQ/dt, only the entries that are ``wanted`` are right.

    With A = -eta D - gamma [1, 0], the students' rows of C change by A C, and their columns by its
    transpose. Besides, dQ/dt has the term eta^2 W, and dw/dt = -eta_w G - gamma_w w.
    """
    K, size, result = len(wanted), int(np.sqrt(len(z))), np.zeros(len(z))
    C, u = z[: size * size].reshape(size, size), z[size * size :]
    dC, du = result[: size * size].reshape(size, size), result[size * size :]
    if steering is None:
        (D, W, G), eta = averages(g, C, u, K, noise, wanted), rates.eta
    else:
        (D, W, G), factor = steered(g, C, u, K, steering, ACCURACY)
        eta = rates.eta * factor
    for i in range(K):
        du[i] = -rates.eta_w * G[i] - rates.gamma_w * u[i]
        for a in range(size):
            A = -eta * D[i, a] - rates.gamma * (a == i)
            for b in range(size):
                dC[i, b] += A * C[a, b]
    for i in range(K):
        for k in range(i, K):
            dC[i, k] = dC[k, i] = dC[i, k] + dC[k, i] + eta * eta * W[i, k]
        for n in range(K, size):
            dC[n, i] = dC[i, n]
    return result


def _flat(model: Committee, state: Overlaps) -> Array:
    C, u = covariance(model, state)
    return np.concatenate([C.ravel(), u])


def _blocks(model: Committee) -> Indices:
    """Return which of Q, R, w, T and v each entry of z = (C, u) belongs to."""
    teacher = np.arange(model.K + model.M) >= model.K
    C = np.choose(teacher[:, None].astype(int) + teacher, [_Q, _R, _T])
    return np.concatenate([C.ravel(), np.where(teacher, _V, _W)])


def _split(classes: Indices, values: Array, tolerance: float) -> Indices:
    """Divide each class where its sorted values leave a gap."""
    order = np.lexsort((values, classes))
    gaps = (np.diff(classes[order]) != 0) | (np.diff(values[order]) > tolerance)
    result = np.empty_like(classes)
    result[order] = np.concatenate([[0], np.cumsum(gaps)])
    return result


class Flow:
    """dy/dt, where each y stands for a class of entries of z = (C, u) that are equal up to sign."""

    def __init__(self, model: Committee, state: Overlaps, classes: Indices, sign: Array) -> None:
        self.model, self._fields = model, model.K + model.M
        self._g, self._steering = Units(model.activation), steering_of(model)
        self.timeline = model.timeline
        z = _flat(model, state)
        moving = (_blocks(model) <= (_W if model.trains_w else _R)) & (sign != 0)
        _, first, index = np.unique(classes[moving], return_index=True, return_inverse=True)
        self._first = np.flatnonzero(moving)[first]
        self._index, self._sign = np.zeros(len(z), dtype=np.int64), np.zeros(len(z))
        self._index[moving], self._sign[moving] = index, sign[moving] * sign[self._first][index]
        self._fixed = np.where(moving, 0, z)
        chosen = np.isin(np.arange(self._fields**2), self._first).reshape(self._fields, -1)
        self._wanted = (chosen | chosen.T)[: model.K, : model.K].copy()
        self.start: Array = z[self._first]

    @classmethod
    def full(cls, model: Committee, state: Overlaps) -> "Flow":
        """Return the flow of all independent order parameters."""
        fields = model.K + model.M
        places = np.arange(fields * (fields + 1))
        C = places[: fields**2].reshape(fields, fields)
        classes = np.concatenate([np.minimum(C, C.T).ravel(), places[fields**2 :]])
        return cls(model, state, classes, np.ones(len(places)))

    @classmethod
    def symmetric(cls, model: Committee, state: Overlaps) -> "Flow":
        """Return the flow that keeps, exactly, every equality that the equations keep.

        Otherwise rounding would break a symmetry, and end a plateau at a time of its own choosing.
        Entries that start equal, or at 0, are parted until they move together at a random point.
        Plain descent stands in there for natural gradient and the local rate, which share its
        symmetries. Erf units stand in for other non-linear ones, whose averages may need a real
        point. Unless g is odd, only entries of the same sign count as equal, and none as 0.
        """
        z, blocks, fields = _flat(model, state), _blocks(model), model.K + model.M
        classes, sign = _split(blocks, np.abs(z), 0), np.sign(z)
        g = Units(model.activation if model.g.linear else "erf")
        if not model.g.odd:
            classes, sign = _split(blocks, z, 0), np.ones(len(z))
        reach = np.where((blocks == _W) | (blocks == _V), 1, 0.9 / fields)  # keeps 1 + C positive
        random, everything = np.random.default_rng(0), np.ones((model.K, model.K), dtype=bool)
        rates = Rates(eta=0.7, gamma=0.1, eta_w=0.5 * model.trains_w, gamma_w=0.0)
        while True:
            point = sign * reach * random.uniform(0.3, 1, len(z))[classes]
            push = _velocity(g, point, rates, 0.3, None, everything)
            tolerance = 1e-12 * max(np.abs(push).max(), 1)
            freed = (sign == 0) & (np.abs(push) > tolerance)
            sign = np.where(freed, np.sign(push), sign)
            finer = _split(classes, sign * push, tolerance)
            if finer.max() == classes.max() and not freed.any():
                break
            classes = finer
        flow = cls(model, state, classes, sign)
        return flow if len(flow.start) else cls.full(model, state)

    def __call__(self, t: float, y: Array) -> Array:
        z = self._fixed + self._sign * y[self._index]
        rates, noise = rates_at(self.timeline, t), self.model.label_noise
        return _velocity(self._g, z, rates, noise, self._steering, self._wanted)[self._first]

    def overlaps(self, y: Array) -> Overlaps:
        """Return Q, R and w at one point, or at each of an array of them."""
        z, K, fields = self._fixed + self._sign * y[..., self._index], self.model.K, self._fields
        C = z[..., : fields**2].reshape(*y.shape[:-1], fields, fields)
        return Overlaps(C[..., :K, :K], C[..., :K, K:], z[..., fields**2 : fields**2 + K])

    def point(self, state: Overlaps) -> Array:
        """The inverse of `overlaps`."""
        return _flat(self.model, state)[self._first]

    def size(self, y: Array) -> float:
        Q, _, w = self.overlaps(y)
        return size(Q, w)

    def jacobian(self, y: Array) -> Array:
        """Return the Jacobian by central differences, which are good to about 1e-10."""
        steps = np.diag(5e-6 * np.maximum(np.abs(y), 1))
        return np.transpose([(self(0, y + h) - self(0, y - h)) / (2 * h.sum()) for h in steps])

    def is_real(self, y: Array, slack: float) -> bool:
        """Tell whether some vectors have these overlaps, at every point given."""
        spectrum = np.linalg.eigvalsh(covariance(self.model, self.overlaps(y))[0])
        return bool(np.all(spectrum[..., 0] >= -slack * np.maximum(spectrum[..., -1], 1)))
