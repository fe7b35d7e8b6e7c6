"""Figures and their runs in the user's own program."""
