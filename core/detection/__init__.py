"""From a segmentation to shapes, and from shapes to tracked objects."""
