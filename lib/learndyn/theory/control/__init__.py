"""The search for the best schedule, on the equations of any network."""
