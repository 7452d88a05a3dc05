"""The Qt pieces that both Slicer modules share. These import only inside Slicer."""
