"""The work of each job, and the warm processes that do it."""
