"""Choosing a solver, simulator or analysis for a model, estimating its cost, and running it."""
