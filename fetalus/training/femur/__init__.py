"""The femur: its training data, network and recipe."""
