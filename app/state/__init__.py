"""Application state and its worker threads. Nothing in this package imports Qt."""
