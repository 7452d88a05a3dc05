"""The fetal head: image in, measurement out."""
