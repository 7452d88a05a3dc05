"""Measures a still, a loop, a volume or a file. Slicer and the command line both call this (docs/python.md)."""

from fetalus.measurements.findings import Correction
from fetalus.measuring.files import Scales, measure_file
from fetalus.measuring.job import Job, Measured
from fetalus.measuring.loops import measure_loop
from fetalus.measuring.stills import measure_image
from fetalus.measuring.volumes import measure_volume

__all__ = ["Correction", "Job", "Measured", "Scales", "measure_file", "measure_image", "measure_loop", "measure_volume"]
