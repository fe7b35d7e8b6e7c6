"""Gaussian averages by numerical integration, for a committee that has no closed forms."""
