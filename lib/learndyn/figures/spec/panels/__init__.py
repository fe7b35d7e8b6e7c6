"""One module for each kind of panel: its keys, the computations it needs, its drawing options."""
