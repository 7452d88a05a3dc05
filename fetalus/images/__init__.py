"""Reading scans, and their scale."""
