"""Fixed points of the committee machine's equations, and their stability."""
