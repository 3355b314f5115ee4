"""Searching for parameter sets that fit."""
