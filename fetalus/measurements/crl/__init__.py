"""The crown-rump length and its audit: image in, measurement out."""
