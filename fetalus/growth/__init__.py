"""Dating and growth equations. Sources and ranges are in docs/dating.md."""
