"""Fetal head and crown-rump measurement on ultrasound."""

__version__ = "0.1.0"

NOTICE = "Research software, not a certified medical device."


class InputError(ValueError):
    """Something the user gave cannot be used. The message says why, in plain words."""
