"""What Snakemake calls: planning a build, and the work of each job."""
