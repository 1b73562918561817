"""The Euclidean distance in descriptor space from a shape to the exemplars of a class.

A learned metric ignores whatever did not separate its classes, so with few classes an unknown shape can
be embedded exactly on one. The distance between unprojected descriptors keeps those differences.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapescope.core.classifiers.prototypes import compute_prototypes
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import fastmath_kernel

FEATURE_STRIDE = 10  # the entries are random features, so a tenth of them give nearly the same distances
EXEMPLARS_PER_CLASS = 16
NOISE_DISTANCE = 0.01  # in descriptor space: what a camera adds, however similar the samples were


def subsample_features(vectors: Array) -> Array:
    """Return a view of every `FEATURE_STRIDE`-th entry of (..., size) vectors."""
    return vectors[..., ::FEATURE_STRIDE]


@dataclass(frozen=True, eq=False)
class NoveltyDetector:
    """Subsampled cluster means of each class. A class with too few repeats them."""

    exemplars: Array  # (class_count, EXEMPLARS_PER_CLASS, subsampled_size)
    negatives: Array | None = None  # (negative_count, subsampled_size): shapes of no class

    @classmethod
    def fit(cls, vectors: Array, labels: Array, negatives: Array | None) -> Self:
        """Fit to (sample_count, copy_count, subsampled_size) `vectors`, whose `labels` have no gap."""
        points = vectors.mean(axis=1)
        exemplars = []
        for label in np.unique(labels):
            means = compute_prototypes(points[labels == label], EXEMPLARS_PER_CLASS)
            exemplars.append(np.resize(means, (EXEMPLARS_PER_CLASS, points.shape[1])))
        return cls(np.array(exemplars, np.float32), negatives)

    def compute_distance(self, vector: Array, label: int) -> float:
        """Return `NOISE_DISTANCE` plus the distance of a (size,) vector to the class's nearest exemplar."""
        exemplars = self.exemplars[label]
        return NOISE_DISTANCE + _compute_min_distance(exemplars, vector, 0, self.exemplars.shape[2])

    def compute_negative_distance(self, vector: Array) -> float | None:
        """Return the same for the nearest of `negatives`, or None without them."""
        if self.negatives is None:
            return None
        return NOISE_DISTANCE + _compute_min_distance(self.negatives, vector, 0, self.exemplars.shape[2])

    def compute_feature_distance(self, vector: Array, label: int, feature_index: int) -> float:
        """Return the distance in one entry alone, whose index must be a multiple of `FEATURE_STRIDE`."""
        column = feature_index // FEATURE_STRIDE
        return _compute_min_distance(self.exemplars[label], vector, column, column + 1)


@fastmath_kernel
def _compute_min_distance(exemplars: Array, vector: Array, start: int, stop: int) -> float:
    """Compare the columns `start:stop` of `exemplars` with those of the subsampled `vector`."""
    if stop > exemplars.shape[1] or exemplars.shape[1] != len(vector[::FEATURE_STRIDE]):
        raise ValueError("the size of exemplars does not match that of vector")
    query = np.empty(stop - start, np.float32)
    for k in range(len(query)):
        query[k] = vector[(start + k) * FEATURE_STRIDE]
    min_squared_distance = 1e30
    for row in range(len(exemplars)):
        exemplar = exemplars[row, start:stop]
        total = np.float32(0)
        for k in range(len(query)):
            total += (exemplar[k] - query[k]) * (exemplar[k] - query[k])
        min_squared_distance = min(min_squared_distance, float(total))
    return min_squared_distance**0.5
