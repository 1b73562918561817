"""The Draw workspace: a canvas whose shapes are classified while the user draws."""
