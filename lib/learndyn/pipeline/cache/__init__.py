"""What determines a result, how it is stored, and whether it is still valid."""
