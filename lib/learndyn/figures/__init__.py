"""From a figure file to a picture. Nothing here knows of the cache or of Snakemake."""
