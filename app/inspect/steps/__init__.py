"""The steps of Inspect. Each defines its markers on the shape, its legend, its charts and its controls."""
