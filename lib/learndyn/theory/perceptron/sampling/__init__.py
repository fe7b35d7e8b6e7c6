"""The machinery of the mean-field method."""
