"""An example of your own learning rule; see docs/own-code.md."""

import math


def margin(h: float, Q: float, rho: float, kappa: float = 0.0) -> float:
    """Learn from every example whose aligned field is below kappa times the student's length."""
    return 1.0 if h <= kappa * math.sqrt(Q) else 0.0
