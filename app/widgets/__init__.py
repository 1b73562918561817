"""Widgets that several workspaces use, and the base class of workspaces."""
