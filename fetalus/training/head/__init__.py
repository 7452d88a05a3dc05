"""The head: its training data, networks and recipe."""
