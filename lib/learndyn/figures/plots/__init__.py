"""Drawing a layout with matplotlib, from stored results. No theory or simulation runs here."""
