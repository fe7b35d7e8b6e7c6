"""From figure files to runs, cache keys, stored results and their provenance."""
