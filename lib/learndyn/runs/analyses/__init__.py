"""The public analyses, each declared with its options and requirements; a file per network."""
