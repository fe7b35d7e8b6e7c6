"""The servers that keep the libraries loaded, and run each job in a fork."""
