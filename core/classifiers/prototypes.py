"""Reduction of samples to a bounded number of prototypes by k-means."""

import numpy as np

from shapescope.core.utils.array_types import Array


def compute_prototypes(points: Array, max_count: int) -> Array:
    """Return at most `max_count` cluster means of (n, size) `points`, as (count, size)."""
    if max_count == 1:
        return points.mean(axis=0, keepdims=True)
    _, first_indices = np.unique(points.sum(axis=1, dtype=float), return_index=True)
    distinct_points = points[np.sort(first_indices)]
    if len(distinct_points) <= max_count:
        return distinct_points
    from sklearn.cluster import KMeans  # takes a second, so only fitting imports it

    return KMeans(max_count, n_init=1, max_iter=30, random_state=0).fit(distinct_points).cluster_centers_


def compute_class_prototypes(points: Array, labels: Array, max_per_class: int) -> tuple[Array, Array]:
    """Cluster the (n, size) `points` of each class separately.

    Returns
    -------
    prototypes : ndarray of shape (prototype_count, size)
    prototype_labels : ndarray of shape (prototype_count,)
        In ascending order.
    """
    unique_labels = np.unique(labels)
    by_class = [compute_prototypes(points[labels == label], max_per_class) for label in unique_labels]
    return np.concatenate(by_class), unique_labels.repeat([len(means) for means in by_class])


def find_nearest_samples(
    prototypes: Array, prototype_labels: Array, embeddings: Array, labels: Array
) -> Array:
    """Return, for each unit prototype, the index of the nearest unit embedding with the same label."""
    nearest = np.empty(len(prototypes), int)
    for label in np.unique(prototype_labels):
        rows = np.flatnonzero(labels == label)
        similarities = prototypes[prototype_labels == label] @ embeddings[rows].T
        nearest[prototype_labels == label] = rows[similarities.argmax(axis=1)]
    return nearest
