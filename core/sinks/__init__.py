"""Destinations for the result of each frame: records as text, and masks as image files."""
