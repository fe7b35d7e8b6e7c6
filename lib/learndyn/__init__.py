"""Theory and simulation of on-line learning.

The names in ``__all__`` are the public interface. They load on first use, so that a program which
needs one solver does not pay for importing the others.
"""

import importlib
from typing import TYPE_CHECKING, Any

from learndyn import sources as sources  # first, so that it sees how the others are imported

if TYPE_CHECKING:
    from learndyn.exceptions import InputError as InputError
    from learndyn.exceptions import SolverError as SolverError
    from learndyn.models.committee import Committee as Committee
    from learndyn.models.perceptron import Perceptron as Perceptron
    from learndyn.pipeline.notebook.building import build as build
    from learndyn.pipeline.notebook.plotting import plot as plot
    from learndyn.pipeline.notebook.runs import load_runs as load_runs
    from learndyn.pipeline.scaffold import snakefile as snakefile
    from learndyn.runs.analyses.committee import fixed_points as fixed_points
    from learndyn.runs.analyses.committee import plateau as plateau
    from learndyn.runs.analyses.committee import plateau_length as plateau_length
    from learndyn.runs.analyses.committee import relaxation as relaxation
    from learndyn.runs.analyses.common import optimal_schedule as optimal_schedule
    from learndyn.runs.analyses.common import residual_error as residual_error
    from learndyn.runs.analyses.perceptron import asymptote as asymptote
    from learndyn.runs.analyses.perceptron import early_stopping as early_stopping
    from learndyn.runs.analyses.perceptron import finite_size as finite_size
    from learndyn.runs.analyses.perceptron import modulation as modulation
    from learndyn.runs.analyses.perceptron import noise_levels as noise_levels
    from learndyn.runs.analyses.perceptron import offline as offline
    from learndyn.runs.analyses.perceptron import robustness as robustness
    from learndyn.runs.analyses.perceptron import turning_point as turning_point
    from learndyn.runs.api import simulate as simulate
    from learndyn.runs.api import solve as solve

_HOMES = {
    "Perceptron": "models.perceptron",
    "Committee": "models.committee",
    "solve": "runs.api",
    "simulate": "runs.api",
    "noise_levels": "runs.analyses.perceptron",
    "turning_point": "runs.analyses.perceptron",
    "fixed_points": "runs.analyses.committee",
    "plateau": "runs.analyses.committee",
    "plateau_length": "runs.analyses.committee",
    "relaxation": "runs.analyses.committee",
    "asymptote": "runs.analyses.perceptron",
    "early_stopping": "runs.analyses.perceptron",
    "finite_size": "runs.analyses.perceptron",
    "modulation": "runs.analyses.perceptron",
    "offline": "runs.analyses.perceptron",
    "residual_error": "runs.analyses.common",
    "robustness": "runs.analyses.perceptron",
    "optimal_schedule": "runs.analyses.common",
    "build": "pipeline.notebook.building",
    "load_runs": "pipeline.notebook.runs",
    "plot": "pipeline.notebook.plotting",
    "snakefile": "pipeline.scaffold",
    "InputError": "exceptions",
    "SolverError": "exceptions",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'learndyn' has no attribute {name!r}")
    return getattr(importlib.import_module(f"learndyn.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
