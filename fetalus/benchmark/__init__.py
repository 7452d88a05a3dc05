"""Times every feature beside a baseline, in one run."""
