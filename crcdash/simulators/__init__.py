"""Simulation models, and the protocol that they follow."""
