"""Tuned kernels for common models. Each is tested against a general simulator."""
