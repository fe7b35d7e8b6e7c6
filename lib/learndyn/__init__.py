"""Theory and simulation of on-line learning.

The names in ``__all__`` are the public interface. They load on first use, so that a program which
needs one solver does not pay for importing the others.
"""

import ast
import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from learndyn import sources as sources  # first, because it installs the package's import hook

if TYPE_CHECKING:  # The public interface. At run time, `__getattr__` follows these lines.
    # isort: off
    from learndyn.models.perceptron import Perceptron as Perceptron
    from learndyn.models.committee import Committee as Committee
    from learndyn.models.learner import Learner as Learner
    from learndyn.runs.api import solve as solve
    from learndyn.runs.api import simulate as simulate
    from learndyn.runs.analyses.perceptron import noise_levels as noise_levels
    from learndyn.runs.analyses.perceptron import turning_point as turning_point
    from learndyn.runs.analyses.committee import fixed_points as fixed_points
    from learndyn.runs.analyses.committee import plateau as plateau
    from learndyn.runs.analyses.committee import plateau_length as plateau_length
    from learndyn.runs.analyses.committee import relaxation as relaxation
    from learndyn.runs.analyses.perceptron import asymptote as asymptote
    from learndyn.runs.analyses.early_stopping import early_stopping as early_stopping
    from learndyn.runs.analyses.perceptron import finite_size as finite_size
    from learndyn.runs.analyses.perceptron import modulation as modulation
    from learndyn.runs.analyses.common import offline as offline
    from learndyn.runs.analyses.common import residual_error as residual_error
    from learndyn.runs.analyses.perceptron import robustness as robustness
    from learndyn.runs.analyses.common import optimal_schedule as optimal_schedule
    from learndyn.pipeline.notebook.building import build as build
    from learndyn.pipeline.notebook.runs import load_runs as load_runs
    from learndyn.pipeline.notebook.plotting import plot as plot
    from learndyn.pipeline.scaffold import snakefile as snakefile
    from learndyn.pipeline.planning.profile import profile_settings as profile_settings
    from learndyn.exceptions import InputError as InputError
    from learndyn.exceptions import SolverError as SolverError

_MODULE_OF = {
    statement.names[0].name: str(statement.module)
    for block in ast.parse(Path(__file__).read_bytes()).body
    if isinstance(block, ast.If)
    for statement in block.body
    if isinstance(statement, ast.ImportFrom)
}

__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'learndyn' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
