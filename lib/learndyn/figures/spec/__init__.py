"""Reading the YAML of a project and its figures into layouts, and the computations they need."""
