"""Compiling the package's kernels and the user's functions with numba."""
