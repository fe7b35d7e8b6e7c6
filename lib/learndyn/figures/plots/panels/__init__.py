"""One module for each kind of panel, with its options (`View`), `tabulate` and `draw`."""
