"""Each file implements `learner.Optimiser`, for simulations and for the theory."""
