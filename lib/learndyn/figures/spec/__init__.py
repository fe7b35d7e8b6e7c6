"""Reading the YAML of a project and its figures, to give layouts and the requests for runs."""
