"""Deciding which jobs to run, and saying so: under Snakemake, on each save, or from Python."""
