"""Numerical checks of statements in the two source texts, and of simulation against theory."""
