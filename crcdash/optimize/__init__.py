"""NSGA-II and NSGA-III, and Newton correction onto the targets."""
