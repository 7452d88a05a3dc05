"""The abdominal circumference."""
