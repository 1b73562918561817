"""Cameras, videos, images and the demo scene, as frames."""
