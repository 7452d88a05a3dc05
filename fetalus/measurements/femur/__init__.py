"""The femur length."""
