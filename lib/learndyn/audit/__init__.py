"""Checking a figure against its provenance record. Code that a record names is never run."""
