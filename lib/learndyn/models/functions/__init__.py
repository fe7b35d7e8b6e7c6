"""The user's functions, as formulas or in Python, and finding their jumps, kinks and peaks."""
