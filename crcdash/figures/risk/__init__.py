"""Figures, text tables and the report of a check of risk predictions."""
