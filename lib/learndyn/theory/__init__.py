"""Solvers and analyses for N -> infinity: one folder per network, one method per file."""
