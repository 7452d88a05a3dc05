"""The `fetalus` command."""
