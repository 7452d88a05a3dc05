"""Volumes in; markups, segmentations, tables and plots out. Needs MRML and VTK, but no Qt."""
