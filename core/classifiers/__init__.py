"""Learning algorithms on plain feature vectors, and the prediction type."""
