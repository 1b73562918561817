"""Painting of frames and overlays, for the window and for `classify --overlay`."""
