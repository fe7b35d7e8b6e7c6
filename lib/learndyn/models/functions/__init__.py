"""The user's functions, as formulas or in Python, and the search for their breakpoints."""
