"""Many files in, results and files out."""
