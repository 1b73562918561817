"""Intermediate results of classification, for the Inspect workspace and for notebooks."""
