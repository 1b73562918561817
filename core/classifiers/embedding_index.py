"""Exact nearest-neighbour search among labelled embeddings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapescope.core.utils.array_types import Array

NO_SAMPLE = -1


@dataclass(frozen=True, eq=False)
class EmbeddingIndex:
    """The prototypes of a classifier. In a large model each represents several samples."""

    embeddings: Array  # (prototype_count, component_count), of unit length
    labels: Array  # (prototype_count,)
    sample_indices: Array  # (prototype_count,): the nearest training sample, or `NO_SAMPLE`

    @classmethod
    def create_without_samples(cls, embeddings: Array, labels: Array) -> Self:
        """Create the index of a classifier whose training samples are not available."""
        return cls(embeddings, labels, np.full(len(labels), NO_SAMPLE))

    def search(self, embedding: Array, k: int) -> tuple[Array, Array]:
        """Find the `k` prototypes nearest to a (component_count,) unit embedding.

        Returns
        -------
        indices : ndarray of shape (min(k, prototype_count),)
            Nearest first.
        distances : ndarray of the same shape
            Euclidean, from 0 to 2.
        """
        distances = np.linalg.norm(embedding - self.embeddings, axis=1)
        indices = distances.argsort()[:k]
        return indices, distances[indices]
