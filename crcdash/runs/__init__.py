"""The pipeline, and the record, cache and workers that it runs on."""
