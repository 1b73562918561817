"""From a frame to a mask."""
