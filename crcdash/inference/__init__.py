"""Likelihoods, the posterior's sampler and its diagnostics."""
