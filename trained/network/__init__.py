"""Training of the segmentation network. The README in this directory has the commands."""
