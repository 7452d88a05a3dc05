"""Ellipses, lines and maps of the plane. x points right, y down, and pixel centers are whole numbers."""
