"""What the theory and the simulators of a committee or a `Learner` share."""
