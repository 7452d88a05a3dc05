"""Makes the models. Needs the `train` extra; measuring never imports it."""
