"""The equations as a flow on a vector: of all order parameters, or of those a symmetry leaves."""

import numpy as np

from learndyn.core.arrays import Array, Indices
from learndyn.core.committee.activations import ACTIVATIONS, ERF
from learndyn.core.committee.divergence import size
from learndyn.core.committee.overlaps import Overlaps, covariance
from learndyn.models.committee import Committee
from learndyn.theory.committee.averages import velocity

ACCURACY = 1e-11
"""Of the overlaps near a stable state, between the solver's steps. It sets the floor of E_g."""

_Q, _R, _W, _T, _V = range(5)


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
        self._activation, self._rates = ACTIVATIONS.index(model.activation), model.rates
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
        symmetries. Erf units stand in for ReLU ones, whose averages need a point that vectors can
        have; but ReLU is not odd, so only entries of the same sign count as equal, and none as 0.
        """
        z, blocks, fields = _flat(model, state), _blocks(model), model.K + model.M
        classes, sign = _split(blocks, np.abs(z), 0), np.sign(z)
        activation = ACTIVATIONS.index(model.activation)
        if model.activation == "relu":
            classes, sign, activation = _split(blocks, z, 0), np.ones(len(z)), ERF
        reach = np.where((blocks == _W) | (blocks == _V), 1, 0.9 / fields)  # keeps 1 + C positive
        random, everything = np.random.default_rng(0), np.ones((model.K, model.K), dtype=bool)
        constants = 0.7, 0.1, 0.5 * model.trains_w, 0.0, 0.3
        while True:
            point = sign * reach * random.uniform(0.3, 1, len(z))[classes]
            push = velocity(point, fields, activation, everything, *constants)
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
        eta, gamma, eta_w, gamma_w = [rate.at(t) for rate in self._rates]
        if self.model.steered:
            from learndyn.theory.committee import steered  # compiled only where it is needed

            return steered.velocity(self.model, z, eta, gamma, ACCURACY)[self._first]
        constants = eta, gamma, eta_w, gamma_w, self.model.label_noise
        return velocity(z, self._fields, self._activation, self._wanted, *constants)[self._first]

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
