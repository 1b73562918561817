"""Readers of annotation formats, in which a file gives the outline of each object. See docs/datasets.md."""
