"""What the head network's checklist answers."""

from fetalus.measurements.ellipses.crops import Layout

LAYOUT = Layout(("cavum", "cerebellum"), ("symmetric", "thalami", "cavum", "cerebellum", "high"))
