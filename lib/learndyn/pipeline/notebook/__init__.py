"""Figures and their results in the user's own program."""
