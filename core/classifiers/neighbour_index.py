"""Approximate nearest-neighbour search among points whose leading dimensions vary most."""

import numpy as np
import scipy

from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import fastmath_kernel


class NeighbourIndex:
    """A KD-tree on the leading dimensions, whose candidates are re-ranked in all dimensions.

    A tree over many more than a dozen dimensions would visit nearly every point.

    Parameters
    ----------
    points : ndarray of shape (point_count, size)
    tree_dimension_count : int
        The number of leading dimensions in the tree.
    candidate_count : int
        The number of points that a search returns, if there are as many.
    """

    def __init__(self, points: Array, tree_dimension_count: int, candidate_count: int) -> None:
        self._points = np.ascontiguousarray(points, np.float32)
        self._tree_dimension_count = tree_dimension_count
        self._tree = scipy.spatial.cKDTree(
            self._points[:, :tree_dimension_count], leafsize=32, balanced_tree=False, compact_nodes=False
        )
        self._query_ranks = np.arange(1, min(candidate_count, len(points)) + 1)

    def search(self, vector: Array) -> tuple[Array, Array]:
        """Return the candidates' indices and squared distances to a (size,) vector, nearest first."""
        _, candidates = self._tree.query(vector[: self._tree_dimension_count], self._query_ranks)
        indices = np.asarray(candidates)
        squared_distances = _compute_squared_distances(self._points, indices, vector)
        order = squared_distances.argsort()
        return indices[order], squared_distances[order]


@fastmath_kernel
def _compute_squared_distances(points: Array, indices: Array, vector: Array) -> Array:
    squared_distances = np.empty(len(indices), np.float32)
    for i in range(len(indices)):
        point = points[indices[i]]
        total = np.float32(0)
        for k in range(len(vector)):
            total += (point[k] - vector[k]) * (point[k] - vector[k])
        squared_distances[i] = total
    return squared_distances
