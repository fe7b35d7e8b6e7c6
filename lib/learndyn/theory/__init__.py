"""Solvers and analyses for N -> infinity."""
