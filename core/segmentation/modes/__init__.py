"""A module for each `Mode`, with a class that implements `SegmentationMode`."""
