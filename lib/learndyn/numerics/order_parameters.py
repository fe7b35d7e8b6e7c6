"""The variables, coefficients and averages in the equations of a committee or a `Learner`.

Sizes: K student units; M teacher units in each task; n = K + M x tasks vectors in all, students
first. A band is a subspace of the inputs in which their covariance has a single eigenvalue.
"""

from typing import NamedTuple

import numpy as np

from learndyn.models.field_model import FieldModel
from learndyn.numerics.arrays import Array
from learndyn.numerics.field_model.overlaps import Overlaps
from learndyn.numerics.field_model.start import in_bands


class OdeState(NamedTuple):
    """The order parameters. All arrays may have further leading axes."""

    c: Array
    """(bands, n, n): the overlaps of all n students and teachers within each spectral band."""
    w: Array
    """(heads, weights): a committee's output weights, or a `Learner`'s scalars. Outside kernels, a
    single head has no axis."""
    bias: Array
    """(K,)."""
    memory: Array = np.zeros(0)
    """The optimiser's variables in one row: any of momentum, and then any mean squares."""

    @classmethod
    def of(cls, model: FieldModel, overlaps: Overlaps) -> "OdeState":
        c, K, scalars = in_bands(model, overlaps), model.K, overlaps.w.size + model.K
        size = (len(c) * K * (c.shape[1] + K) + scalars) * bool(model.momentum_time)
        size += (K + scalars) * bool(model.variance_time)
        return cls(c, overlaps.w, overlaps.bias, np.zeros(size))

    @classmethod
    def initial(cls, model: FieldModel) -> "OdeState":
        return cls.of(model, Overlaps.initial(model))

    @property
    def overlaps(self) -> Overlaps:
        K, total = self.bias.shape[-1], self.c.sum(axis=-3)
        return Overlaps(total[..., :K, :K], total[..., :K, K:], self.w, self.bias)

    def covariance(self, eigenvalues: Array) -> Array:
        """Return the fields' covariance sum_j lambda_j c_j, for the bands' eigenvalues lambda_j."""
        return np.einsum("...j,...jab->...ab", eigenvalues, self.c)

    def flat(self) -> Array:
        return np.concatenate([part.ravel() for part in self])


class Coefficients(NamedTuple):
    """The numbers in the equations at one time. Most are named after the model keys."""

    eigenvalues: Array
    """(bands,): lambda_j, the variance of the inputs in band j of their spectrum."""
    band_fractions: Array
    """(bands,): f_j, the fraction of the N directions that lie in band j."""
    probabilities: Array
    """(components,): those of the tasks, or of the clusters."""
    normalised_Q: Array
    """(K,): the Q_ii to which units are rescaled, or 0 to keep each as it is. Empty without
    `normalise`."""
    label_noise: float
    drift: float
    batch_fraction: float
    eta: float = 0.0
    gamma: float = 0.0
    eta_w: float = 0.0
    gamma_w: float = 0.0
    eta_bias: float = 0.0
    dropout: float = 0.0

    @classmethod
    def of(cls, model: FieldModel, Q: Array) -> "Coefficients":
        """Return the coefficients for a phase of training that starts at Q, with all rates 0."""
        return cls(
            eigenvalues=np.array(model.bands.values, dtype=float),
            band_fractions=np.array(model.bands.fractions, dtype=float),
            probabilities=np.array([each.probability for each in model.components]),
            normalised_Q=Q.diagonal().copy() if model.normalise else np.zeros(0),
            label_noise=float(model.label_noise),
            drift=float(model.drift),
            batch_fraction=float(model.fraction),
        )


class MeanStep(NamedTuple):
    """The `Averages` of the optimiser's step, summed over the components of the inputs.

    Component c has the probability p_c, and its inputs have the scale s_c.
    """

    D: Array
    """(K, n): sum_c p_c s_c^2 D_c."""
    W: Array
    """(K, K): sum_c p_c s_c^2 W_c."""
    G: Array
    """(heads, weights)."""
    G2: Array
    """(heads, weights)."""
    B: Array
    """(K,)."""
    D0: Array
    """(K, n): the part of the mean gradient that the spectrum does not scale. It comes from the
    clusters' means, the spikes, and the loss's dependence on the overlaps."""
    W0: Array
    """(bands, K, K), or empty: sum_c p_c W_c mu_cj^2/N, from the class means mu_c of a data set."""
