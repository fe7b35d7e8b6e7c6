"""The committee machine for N -> infinity."""
