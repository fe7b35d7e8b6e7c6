"""The groups of claims, and the verdicts that we expect; docs/errata.md gives the reasons."""

from learndyn.runs.registry import lookup

GROUPS = {
    "hebbian": ("perceptron", "hebbian coefficients noise_levels turning_point"),
    "online": ("perceptron", "ode chain noisy-teacher-input noisy-student-input offline"),
    "committee": ("committee", "ode chain literal fixed_points plateau plateau_length relaxation"),
}
"""Each group's network, and the methods and analyses that it runs. A group is one module of this
package, and one cached job."""

ERRATA = ("H1", "C18", "G5", "G6", "G14")
PARTLY = ("H3", "H4", "H8", "H14", "C12", "G9", "G11")


def expected(claim: str) -> str:
    return "erratum" if claim in ERRATA else "partly" if claim in PARTLY else "holds"


def modules(group: str) -> list[str]:
    """Return the modules of a group of claims and of its methods, for the group's cache key."""
    network, names = GROUPS[group]
    entry = lookup.network(network)
    methods = {**entry.solvers, **entry.simulators, **lookup.analyses(network)}
    functions = [f"learndyn.{methods[name].run}" for name in names.split()]
    return [f"learndyn.claims.{group}", lookup.NETWORKS[network], entry.analyses, *functions]
