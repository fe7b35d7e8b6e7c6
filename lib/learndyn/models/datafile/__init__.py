"""Reading columns of numbers from the user's data files."""
