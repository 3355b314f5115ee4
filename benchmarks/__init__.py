"""Timings and long checks. `make bench` runs them; `make bench ARGS=name` runs one."""
