"""One file per kind of panel, whose ``PANEL`` gives its keys and the runs that it asks for."""
