"""What the theory and the simulators of a committee machine share."""
