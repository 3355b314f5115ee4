"""Checking the calibration of patient-level risk predictions."""
