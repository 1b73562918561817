"""Re-ranking by diffusion on the reciprocal k-nearest-neighbour graph of the searched shapes."""

import numpy as np
import scipy

from shapescope.core.utils.array_types import Array

ONE_WAY_WEIGHT = 0.04  # of an edge that only one of its shapes lists; a reciprocal edge adds 1
DAMPING = 0.9
ITERATION_COUNT = 30
MAX_SEED_COUNT = 5
MAX_SUBGRAPH_SIZE = 2000  # shapes nearest to the query, which bounds the time in a large collection
RELEVANCE_POWER = 0.12  # compresses the diffused values, which fall exponentially with the path length
MAX_DISTANCE_FACTOR = 20.0  # for a shape that the diffusion does not reach


class DiffusionGraph:
    """The symmetrically normalised affinity matrix S of (shape_count, list_length) `neighbour_indices`."""

    def __init__(self, neighbour_indices: Array) -> None:
        shape_count, list_length = neighbour_indices.shape
        row_starts = list_length * np.arange(shape_count + 1)
        adjacency = scipy.sparse.csr_array(
            (np.ones(neighbour_indices.size, np.float32), neighbour_indices.flatten(), row_starts),
            shape=(shape_count, shape_count),
        )
        affinities = adjacency.multiply(adjacency.T) + ONE_WAY_WEIGHT * (adjacency + adjacency.T)
        scales = scipy.sparse.diags_array(affinities.sum(axis=1) ** -0.5)
        self._matrix = (scales @ affinities @ scales).tocsr()
        self._seed_count = min(MAX_SEED_COUNT, list_length - 1)

    def rerank(self, distances: Array) -> Array:
        """Lengthen a query's (shape_count,) `distances` to the shapes that its neighbours do not lead to.

        The iteration ``f = DAMPING * S @ f + y`` spreads the weights y of the nearest shapes along the graph.
        Each distance is multiplied by a factor from 1, where f is largest, to `MAX_DISTANCE_FACTOR`. So an
        identical shape stays first, and unreached shapes keep their order.
        """
        subgraph_size = min(MAX_SUBGRAPH_SIZE, len(distances))
        rows = np.argpartition(distances, subgraph_size - 1)[:subgraph_size]
        matrix = DAMPING * self._matrix[rows][:, rows]
        seed_radius = np.partition(distances[rows], self._seed_count)[self._seed_count]
        seeds = np.maximum(seed_radius + 1e-6 - distances[rows], 0)
        values = seeds
        for _ in range(ITERATION_COUNT):
            values = matrix @ values + seeds
        relevances = np.zeros_like(distances)
        relevances[rows] = (values / values.max()) ** RELEVANCE_POWER
        return distances * (1 + (MAX_DISTANCE_FACTOR - 1) * (1 - relevances))
