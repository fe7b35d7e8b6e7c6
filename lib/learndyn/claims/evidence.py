"""The evidence for a verdict on theory and simulation, in words."""

import math
from collections.abc import Mapping
from typing import Any

Entry = Mapping[str, Any]


def place(entry: Entry) -> str:
    """Describe the point that decided the verdict: its place, and its simulation and theory."""
    where = ", ".join(filter(None, [f"panel {entry['panel']}", entry["curve"]]))
    simulation = "not finite" if entry["simulation"] is None else f"{entry['simulation']:.4g}"
    values = f"{simulation} against {entry['theory']:.4g}"
    return f"{where}: {entry['quantity']} at {entry['x']:g} is {values}"


def evidence(entry: Entry) -> str:
    """Return in words how far simulation is from theory, or what it would take to tell."""
    if entry["verdict"] == "not checked":
        return entry["reason"]
    if entry["verdict"] == "disagree":
        return f"the gap is {entry['standard_errors']:.1f} standard errors"
    if entry["verdict"] == "not Gaussian":
        return (
            f"the rows are {entry['standard_errors']:.1f} standard errors from the theory of "
            "their Gaussian equivalent. This gap is a result, and no fault: it shows where the "
            "data stop being Gaussian, unless a simulation with inputs: gaussian has it too"
        )
    if entry["verdict"] == "agree":
        percent, count = f"{math.ceil(1000 * entry['bound']) / 10:g}%", entry["near_zero"]
        near_zero = f" (at {count} near 0, of a tenth of the curve's largest value)" * bool(count)
        where = f"at all {entry['markers']} markers{near_zero}"
        return f"the gap is at most {percent} of the value {where}"
    unshown = f"the gap is not shown to be within {entry['margin']:.0%} of the value"
    if "runs_needed" in entry:
        return f"{unshown}; about {entry['runs_needed']} runs would decide, not {entry['runs']}"
    return f"{unshown}, and more runs alone would not decide: {entry['reason']}"
