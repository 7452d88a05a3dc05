"""Simulated scans of known size, for samples, self-tests and training."""
