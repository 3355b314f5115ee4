"""The pipeline's strategies, one for each way in which a model can be simulated."""
