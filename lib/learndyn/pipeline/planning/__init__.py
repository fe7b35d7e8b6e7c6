"""Deciding which jobs a build needs, and telling Snakemake through the rules' functions."""
