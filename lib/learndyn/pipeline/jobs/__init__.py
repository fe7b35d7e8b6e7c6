"""What the jobs do: computing a run, and drawing a figure."""
