"""Deciding which jobs a build needs, and telling Snakemake through its rules' input functions."""
