"""Simulators of the committee machine."""
