"""Each analysis, declared with its options, its needs and its function; a file per network."""
