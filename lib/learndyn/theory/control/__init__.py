"""The search for optimal schedules, on the equations of any network."""
