"""One module for each kind of panel: its keys, the runs that it requests, and its views."""
