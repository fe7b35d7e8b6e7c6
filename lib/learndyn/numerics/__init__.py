"""What theory and simulators share: the parts of a learner, Gaussian averages, and compiling."""
