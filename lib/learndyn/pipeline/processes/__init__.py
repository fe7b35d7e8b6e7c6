"""Server processes, which keep the libraries loaded and run each job in a fork."""
