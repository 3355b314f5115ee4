"""Checks of patient-level risk predictions against what happened."""
