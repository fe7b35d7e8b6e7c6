"""The public analyses, one file per network."""
