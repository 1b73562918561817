"""The user interface of the shared model: its file actions, autosave, selector and class gallery."""
