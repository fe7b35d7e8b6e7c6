"""Building figures with Snakemake: planning, jobs, the cache, and writing to figures/."""
