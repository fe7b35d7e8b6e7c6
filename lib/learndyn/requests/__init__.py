"""What is asked of a model: times, options, their cost and their limits."""
