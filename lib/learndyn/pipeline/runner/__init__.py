"""Running Snakemake from Python, for ``learndyn watch``, `ld.build` and the audit."""
