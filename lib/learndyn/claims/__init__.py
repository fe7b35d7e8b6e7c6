"""Executable checks of the sources' statements, and of each figure's simulation against theory."""
