# Snakemake reads this by itself. All cores are used, unless --cores, -j or another profile says else.
scheduler: greedy
rerun-incomplete: true
# Every file is written whole or not at all, so a lock left by a killed build would guard nothing.
nolock: true

# Snakemake stops before it reads the Snakefile if it cannot write its cache, as in a read-only home.
__use_yte__: true
__definitions__:
  - |
    import os, pathlib
    cache = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "snakemake")
    if not os.access(next(p for p in (cache, *cache.parents) if os.path.exists(p)), os.W_OK):
        os.environ["XDG_CACHE_HOME"] = os.path.abspath(".snakemake/cache")
