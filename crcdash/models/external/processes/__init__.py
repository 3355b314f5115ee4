"""Running one simulation of a user's model in a subprocess."""
