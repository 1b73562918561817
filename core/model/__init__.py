"""The model that users load, train and save."""
