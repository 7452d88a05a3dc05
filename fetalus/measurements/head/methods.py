"""The names of the HC's methods. Nothing heavy is imported here, so that `--help` is quick."""

CLASSIC_METHODS = ("classic-a", "classic-b", "classic-c")
METHODS = ("neural", *CLASSIC_METHODS)
