"""From the YAML of a project and its figures to layouts and requests."""
