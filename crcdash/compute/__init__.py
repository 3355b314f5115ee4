"""Jobs, threads and Dask, the cache, progress and cancelling."""
