"""The names of the CRL's shipped models. Nothing heavy is imported here, so that `--help` is quick."""

CRL_MODELS = ("transunet", "unet")  # the default first
