"""Building figures with Snakemake: planning, jobs, the cache, and what is published."""
