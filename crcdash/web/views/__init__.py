"""The views of a finished run, a module each."""
