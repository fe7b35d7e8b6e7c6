"""Which models on fresh examples have a known power law for E_g at late times.

This module is separate from `theory.exact.asymptote`, so that a build can be planned without
importing SciPy.
"""

from learndyn.models.perceptron import Perceptron
from learndyn.models.schedules.forms import PowerLaw


def law_of(model: Perceptron) -> str | None:
    """Return the name of the function in `theory.exact.asymptote` for this model, or None."""
    eta, teacher, rule = model.timeline.eta, model.teacher, model.rule.name
    length_is_free = not model.normalise and not model.timeline.gamma
    power = eta.power if isinstance(eta, PowerLaw) else 0
    output_noise_only = not (teacher.noise or teacher.wedge)
    if not eta or (model.Q0 and not model.S0):
        return None
    if rule == "hebb" and length_is_free and eta.constant:
        if model.clusters:
            return "hebb_on_clusters" if teacher.clean else None
        return "hebb"
    if rule == "perceptron" and teacher.clean and length_is_free and eta.constant:
        return "perceptron"
    if rule == "adatron" and teacher.clean and eta.constant:
        return "adatron"
    if model.clusters:
        return None
    if rule == "perceptron" and teacher.clean and model.normalise and power == 1:
        return "annealed_perceptron"
    if rule == "adatron" and teacher.noise and not (teacher.flip or teacher.wedge):
        return "annealed_adatron" if 0 < power <= 1 else None
    if rule == "cutoff" and output_noise_only and eta.constant:
        return "cutoff"
    if rule == "optimal" and eta.constant and eta.at(0) == 1 and not teacher.wedge:
        if model.rho_from_Q and not (model.matched and length_is_free and model.R0 == model.Q0):
            return None
        if output_noise_only:
            return "optimal_output_noise"
        return "optimal_weight_noise" if model.matched else None
    return None
