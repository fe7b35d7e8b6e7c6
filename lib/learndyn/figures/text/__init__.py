"""How values, names and symbols are written for people."""
