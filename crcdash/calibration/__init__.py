"""The pipeline with its stages and back ends, and the run that it gives."""
