"""Learning rates and other values that change in time."""
