"""What the jobs do: computing a theory, simulation or analysis, and drawing a figure."""
