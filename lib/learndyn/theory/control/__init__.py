"""The search for the optimal learning-rate schedule, on the equations of either network."""
