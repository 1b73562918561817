"""The main window, which assembles the workspaces."""
