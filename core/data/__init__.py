"""Labelled samples, the datasets and drawings that they come from, and train/test splits."""
