"""Training runs at finite N.

`weights` and `overlaps` are the two general simulators, and `fast` has tuned kernels. `perceptron`
and `committee` define each network's initial weights and its measurements.
"""
