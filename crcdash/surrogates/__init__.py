"""Designs and Gaussian processes."""
