"""Options on Snakemake's command line that a profile or a Snakefile cannot otherwise see."""

import itertools
import re
import sys


def has(*options: str) -> bool:
    return any(word.partition("=")[0] in options for word in sys.argv[1:])


def has_jobs() -> bool:
    """Tell whether -j is given, alone or after other flags as in -kj4."""
    return has("--jobs") or any(re.fullmatch(r"-[a-zA-Z]*j\w*", word) for word in sys.argv[1:])


def config_keys() -> set[str]:
    """Return the keys that follow --config."""
    words = [part for word in sys.argv[1:] for part in re.split("(?<=^--config)=", word)]
    keys: set[str] = set()
    for start in (i + 1 for i, word in enumerate(words) if word in ("--config", "-C")):
        values = itertools.takewhile(lambda word: not word.startswith("-"), words[start:])
        keys |= {value.partition("=")[0] for value in values}
    return keys
