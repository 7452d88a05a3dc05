"""Scores the models against labels. Measuring never imports it."""
