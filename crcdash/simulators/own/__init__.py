"""A user's own model: a function, a command, or tables of runs made elsewhere."""
