"""Finding the files, modules, environment variables and fonts that a job reads while it runs."""
