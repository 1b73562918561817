"""The classification methods. Each pairs descriptors with a trainer and the classifier that it fits."""
