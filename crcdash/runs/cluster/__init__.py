"""Dask: its certificates, its scheduler and workers, and our use of them."""
