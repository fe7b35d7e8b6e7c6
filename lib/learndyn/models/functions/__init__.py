"""Functions that the user gives: formulas and Python, and where they are not smooth."""
