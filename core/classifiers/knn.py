"""K-nearest-neighbour evidence by cosine similarity, with a KD-tree."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from shapescope.core.classifiers.lda import normalise_l2
from shapescope.core.classifiers.prototypes import compute_class_prototypes
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import kernel

# In all classes together. More samples are clustered, which bounds the query time and averages out noise.
PROTOTYPE_BUDGET = 500
MIN_BUDGET_PER_CLASS = 4  # prototypes
NEIGHBOURS_PER_CLASS = 3  # whose mean similarity is the class's evidence
QUERY_NEIGHBOUR_COUNT = 12  # of all classes together


@dataclass(frozen=True, eq=False)
class CosineKnn:
    """Labelled prototypes in an embedding space."""

    prototypes: Array  # (prototype_count, component_count), of unit length
    labels: Array  # (prototype_count,)

    @classmethod
    def fit(cls, embeddings: Array, labels: Array) -> Self:
        """Fit to (sample_count, component_count) `embeddings`, whose `labels` run from 0 without a gap."""
        max_per_class = max(PROTOTYPE_BUDGET // (labels.max() + 1), MIN_BUDGET_PER_CLASS)
        prototypes, prototype_labels = compute_class_prototypes(embeddings, labels, max_per_class)
        return cls(normalise_l2(prototypes), prototype_labels)

    def compute_evidence(self, vector: Array) -> Array:
        """Return each class's cosine similarity to a (component_count,) vector of any length."""
        embedding = vector / (float(vector @ vector) ** 0.5 + 1e-12)
        distances, indices = self._tree.query(embedding, self._query_ranks)
        return _average_similarities(
            distances, self.labels[indices], self._class_means @ embedding, self._neighbour_counts
        )

    @cached_property
    def _tree(self) -> scipy.spatial.cKDTree[None]:
        return scipy.spatial.cKDTree(self.prototypes, leafsize=48, balanced_tree=False)

    @cached_property
    def _query_ranks(self) -> Array:
        return np.arange(1, min(QUERY_NEIGHBOUR_COUNT, len(self.labels)) + 1)

    @cached_property
    def _neighbour_counts(self) -> Array:
        return np.minimum(np.bincount(self.labels), NEIGHBOURS_PER_CLASS)

    @cached_property
    def _class_means(self) -> Array:
        return np.array(
            [self.prototypes[self.labels == label].mean(axis=0) for label in np.unique(self.labels)]
        )


@kernel
def _average_similarities(
    distances: Array, labels: Array, class_mean_similarities: Array, neighbour_counts: Array
) -> Array:
    """Average the similarities of each class's nearest prototypes, given in ascending distance.

    A prototype that the query did not return is assumed to lie at its class's mean.
    """
    totals = np.zeros(len(neighbour_counts))
    missing_counts = neighbour_counts.copy()
    for rank in range(len(distances)):
        if missing_counts[labels[rank]]:
            missing_counts[labels[rank]] -= 1
            totals[labels[rank]] += 1 - distances[rank] ** 2 / 2
    last_similarity = 1 - distances[-1] ** 2 / 2
    for label in range(len(neighbour_counts)):
        totals[label] += missing_counts[label] * min(class_mean_similarities[label], last_similarity)
        totals[label] /= neighbour_counts[label]
    return totals
