"""Describing how a figure's simulation compares with its theory, and why they may disagree."""

from collections.abc import Mapping
from typing import Any

from learndyn.claims.evidence import evidence, place
from learndyn.models.committee import Committee
from learndyn.pipeline.cache.records import Compared, RunRecord, Unchecked

FINITE_N = (
    "the theory is for N -> infinity, and N = {N} may be too small; if so, the gap shrinks as N "
    "is raised"
)
RANDOM_START = "the theory follows one run, from_run, and each random start has its own plateau"
SHORT_ROWS = "the theory is for long rows, and those of this data set have N = {N} inputs"


def _cause(quantity: str, theory: RunRecord, simulation: RunRecord) -> str:
    options, theory_options = simulation["request"]["options"], theory["request"]["options"]
    if simulation["request"]["model"].get("dataset"):
        return SHORT_ROWS.format(**options)
    if theory["warnings"] or simulation["warnings"]:
        return "see the warning of this curve's runs"
    if simulation["request"]["network"] != "committee":
        is_random = simulation["request"]["model"].get("start") == "random"
        return RANDOM_START if is_random else FINITE_N.format(**options)
    model = Committee.parse(simulation["request"]["model"])
    perturbation = max(abs(overlap) for row in model.first_R for overlap in row)
    # Fluctuations move each overlap by about 1/sqrt(N), and swamp a perturbation of that order.
    by_chance = model.K > 1 and not model.g.linear and perturbation**2 * options["N"] < 25
    if "[" in quantity and by_chance and not (options["match"] and theory_options.get("match")):
        return (
            "the units take their teachers in another order in each run; set match: true in both "
            "theory and simulation"
        )
    if model.start == "random":
        return RANDOM_START
    if by_chance:
        return (
            f"the start is nearly symmetric, so at N = {options['N']} chance ends the plateau "
            "sooner; make the perturbation much larger than 1/sqrt(N)"
        )
    return FINITE_N.format(**options)


def with_cause(agreement: Any, runs: Mapping[str, RunRecord]) -> Unchecked | Compared:
    """Return the comparison of theory and simulation, with a likely ``cause`` if they disagree."""
    if agreement["verdict"] != "disagree":
        return agreement
    pair = (runs[agreement[f"{source}_run"]] for source in ("theory", "simulation"))
    return agreement | {"cause": _cause(agreement["quantity"], *pair)}


def describe(agreement: Unchecked | Compared) -> str:
    """Return the outcome of comparing simulation with theory, as one line of text."""
    if agreement["verdict"] == "not checked":
        return f"simulation and theory were not compared: {agreement['reason']}"
    if agreement["verdict"] == "disagree":
        return (
            f"simulation and theory disagree by {agreement['standard_errors']:.1f} standard errors "
            f"({place(agreement)}). Likely cause: {agreement.get('cause')}"
        )
    if agreement["verdict"] == "not Gaussian":
        return f"not Gaussian ({place(agreement)}): {evidence(agreement)}"
    if "bound" not in agreement:  # format 2 said "agree" whenever no gap was shown
        return (
            f"simulation and theory were compared at {agreement['markers']} markers by an earlier "
            "learndyn, which found no gap but set no bound on it. Rebuild the figure for one"
        )
    if agreement["verdict"] == "agree":
        return f"simulation and theory agree: {evidence(agreement)}"
    return f"simulation against theory is inconclusive ({place(agreement)}): {evidence(agreement)}"
