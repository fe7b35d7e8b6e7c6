"""Analyses of a `Learner`."""

from learndyn.runs.analyses.early_stopping import add_early_stopping
from learndyn.runs.registry.entries import Analyses
from learndyn.runs.registry.field_solvers import on_fixed_set
from learndyn.runs.registry.learner import FRESH

ANALYSES = Analyses()
add_early_stopping(ANALYSES, on_fixed_set(FRESH))
