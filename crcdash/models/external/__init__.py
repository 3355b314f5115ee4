"""A user's own function, command or tables of runs."""
