"""Training runs at finite N: one folder per network, one method per file."""
