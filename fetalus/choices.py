"""The names that a user chooses among. Nothing heavy is imported here, so that `--help` is quick."""

CLASSIC_METHODS = ("classic-a", "classic-b", "classic-c")
HC_METHODS = ("neural", *CLASSIC_METHODS)
CRL_MODELS = ("transunet", "unet")  # the default first
