# Snakemake reads this by itself, so that the bare command works.
cores: all
scheduler: greedy
# Code and parameters are already in the names of the cached files.
rerun-triggers: [mtime]
rerun-incomplete: true
# Every file is written whole or not at all, so a lock left by a killed build would guard nothing.
nolock: true
