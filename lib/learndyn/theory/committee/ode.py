"""Learning curves, from the differential equations for Q, R and w."""

import itertools
import warnings

import numpy as np
import xarray as xr

from learndyn.components.arrays import Array
from learndyn.components.committee import divergence
from learndyn.components.committee.averages import local_rates
from learndyn.components.committee.matching import matched
from learndyn.components.committee.overlaps import Overlaps, errors, generalisation_error
from learndyn.components.committee.start import start_of
from learndyn.models.committee import Committee
from learndyn.requests.committee_options import CommitteeTheoryOptions
from learndyn.theory.committee.flow import ACCURACY, Flow
from learndyn.theory.committee.stepping import steps, unreal

VISIBLE = 2e-3
"""The doubt in an overlap from which on a curve is not to be published."""


def run(model: Committee, options: CommitteeTheoryOptions) -> xr.Dataset:
    """Return the errors, Q, R and w at each time."""
    start = Overlaps.first(model)
    if options.from_run is not None and options.N is not None:
        start = start_of(model, options.N, options.seed, options.from_run).overlaps(start.w)
    flow, t = Flow.symmetric(model, start), np.array(options.t)
    if _cannot_specialise(flow):
        warnings.warn(
            "the start is so symmetric that the units can never specialise, and the theory stays "
            "on the plateau. Set a perturbation, such as 1e-6",
            stacklevel=2,
        )
    elif twins := _twins(model, start):
        warnings.warn(
            f"units {twins[0] + 1} and {twins[1] + 1} start alike, and so stay exactly alike in "
            "the theory, while at any finite N chance can part them. To part them here too, give "
            "them different rows of R0, or different lengths in Q0",
            stacklevel=2,
        )
    y, suspect = _follow(flow, t, control=False)
    if not flow.is_real(y, 1e-4):
        raise unreal(t[-1])
    if suspect is not None:
        warnings.warn(divergence.suspicion(model, suspect, "the theory"), stacklevel=2)
    doubt = np.max(np.abs(y - _follow(flow, t, control=True)[0]) / np.maximum(np.abs(y), 1), axis=1)
    if doubt.max() > VISIBLE:
        warnings.warn(
            f"from t = {t[doubt > VISIBLE][0]:g} on, rounding errors decide the curve: they move "
            f"the overlaps by up to {doubt.max():.2g}. Use a larger perturbation",
            stacklevel=2,
        )
    history = flow.overlaps(y)
    ordered = matched(model, history) if options.match else history
    E_g = generalisation_error(model, ordered, ACCURACY)
    result = xr.Dataset(errors(model, E_g, "t") | ordered.variables("t"), coords={"t": t})
    if model.local:
        result["eta"] = "t", local_rates(model, history, E_g)
    return result


def _follow(flow: Flow, t: Array, control: bool) -> tuple[Array, float | None]:
    """Return the state at each time and, if it ends suspiciously large, since when it has been."""
    y, suspect = np.tile(flow.start, (len(t), 1)), None
    for step, growth in steps(flow, t[-1], control=control) if t[-1] else ():
        within = slice(*np.searchsorted(t, [step.start, step.t], side="right"))
        if within.start < within.stop:
            y[within] = step.path()(t[within]).T
        suspect = (suspect or step.t) if growth > divergence.SUSPECT else None
    return y, suspect


def _cannot_specialise(flow: Flow) -> bool:
    """Tell whether the symmetry keeps the rank of R below what specialised units need."""
    model = flow.model
    if model.g.linear or not model.timeline.eta:
        return False
    needed = np.linalg.matrix_rank(np.multiply(model.teacher_overlaps, model.teacher_weights))
    generic = flow.overlaps(np.random.default_rng(0).uniform(1, 2, len(flow.start)))
    return bool(np.linalg.matrix_rank(generic.R) < min(np.count_nonzero(generic.w), needed))


def _twins(model: Committee, start: Overlaps) -> tuple[int, int] | None:
    """Return two different units that can change places, or if g is odd, places and signs.

    Units that are one vector stay so in a simulation too, and linear ones have no use for parting.
    """
    if model.g.linear or not model.timeline.eta:
        return None
    Q, R, w = start
    signs = (1, -1) if model.g.odd else (1,)
    for (i, k), sign in itertools.product(itertools.combinations(range(model.K), 2), signs):
        alike = w[i] == sign * w[k] and Q[i, i] == Q[k, k] > sign * Q[i, k]
        if alike and (w[i] or model.trains_w) and np.array_equal(R[i], sign * R[k]):
            others = np.delete(Q[[i, k]], [i, k], axis=1)
            if np.array_equal(others[0], sign * others[1]):
                return i, k
    return None
