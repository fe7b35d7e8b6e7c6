"""Training runs at finite N.

`weights` and `overlaps` are the two general simulators, and `fast` has tuned kernels. `perceptron`
and `committee` give each network's start, and what is measured of it.
"""
