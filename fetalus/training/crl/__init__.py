"""The CRL: its training data, networks and recipes."""
