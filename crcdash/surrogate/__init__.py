"""Designs, and the Gaussian processes that stand in for a simulator."""
