"""Finding what a job reads outside its recipe: files, modules, variables and fonts."""
