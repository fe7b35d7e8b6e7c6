"""The keys and costs that a committee's methods have in common."""

from learndyn.models.committee import Committee
from learndyn.models.limits import Cost
from learndyn.runs.registry.entries import keys

UNITS = keys(
    "activation activation.hermite activation.function teacher_activation "
    "teacher_activation.hermite teacher_activation.function target target.function loss "
    "loss.function bias0 teacher_bias eta_bias normalise batch batch.fraction"
)
WORLD = keys(
    "tasks tasks.count tasks.similarity tasks.v tasks.heads task drift spectrum spectrum.values "
    "spectrum.fractions spectrum.teacher spectrum.power spectrum.modes spectrum.teacher_power"
)
PLAIN = keys("K M activation T v Q0 R0 w0 perturbation start label_noise eta gamma eta_w gamma_w")
AT_REST = PLAIN | UNITS | WORLD
"""Descent at constant rates, which can have fixed points."""
CHANGING = keys("natural eta(t) gamma(t) eta_w(t) gamma_w(t) eta_bias(t) phases")
FRESH = AT_REST | CHANGING | {f"phases.{key}" for key in AT_REST}
ANY = FRESH | keys("alpha")


def state_size(model: Committee) -> int:
    return (model.K + model.M + 1) * (model.K + model.M)


def averaging(model: Committee) -> float:
    """Return the operations that the averages over one example take."""
    return model.K * (model.K + 1) * state_size(model) * model.g.cost


def fisher_cost(model: Committee) -> Cost:
    """Natural gradient solves a linear system of K^2 unknowns."""
    return Cost(operations=model.K**6, memory=8 * model.K**4) if model.natural else Cost()
