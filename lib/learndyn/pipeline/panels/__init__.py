"""One file per kind of panel: its keys in a figure file, and the runs it asks for."""
