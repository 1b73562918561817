"""PCA whitening of each channel, fitted to the searched shapes without their labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapescope.core.classifiers.lda import normalise_l2
from shapescope.core.utils.array_types import Array

COMPONENT_COUNT = 56
WHITENING_POWER = 0.85  # 1 would equalise the variances, and 0 would keep them
MAX_FITTED_COUNT = 8192  # evenly spaced shapes
# So few shapes span too little of the feature space, so every component is kept: otherwise the score of a
# query would ignore all in which it differs from every shape.
MAX_UNTRUNCATED_COUNT = 128
# With this many shapes, the total variance is added to each eigenvalue. That term falls as 1 / count².
SHRINKAGE_COUNT = 20
BATCH_SIZE = 4096  # shapes that are converted to float32 together


@dataclass(frozen=True, eq=False)
class Whitening:
    """An affine map for each channel."""

    centres: Array  # (channel_count, channel_size)
    projections: Array  # (channel_count, channel_size, component_count)

    @classmethod
    def fit(cls, channels: Array) -> Self:
        """Fit to the (shape_count, channel_count, channel_size) `channels` of at least one shape."""
        subset = channels[:: len(channels) // (MAX_FITTED_COUNT + 1) + 1]
        shape_count = len(subset)
        component_count = None if shape_count <= MAX_UNTRUNCATED_COUNT else COMPONENT_COUNT
        centres = []
        projections = []
        for channel in subset.swapaxes(0, 1):
            # The origin counts as one more shape, so that identical shapes still have a direction.
            centre = channel.sum(axis=0, dtype=float) / (shape_count + 1)
            deviations = channel - centre
            variances, axes = np.linalg.eigh(deviations.T @ deviations / shape_count)
            variances += variances.sum() * (SHRINKAGE_COUNT / shape_count) ** 2 + 1e-12
            centres.append(centre)
            projections.append((axes / variances ** (WHITENING_POWER / 2))[:, ::-1][:, :component_count])
        return cls(np.array(centres, np.float32), np.array(projections, np.float32))

    def transform(self, channels: Array) -> Array:
        """Map (shape_count, channel_count, channel_size) `channels` to unit vectors.

        Returns
        -------
        ndarray of shape (channel_count, shape_count, component_count), float32
        """
        batches = [
            normalise_l2(
                (channels[start : start + BATCH_SIZE] - self.centres).swapaxes(0, 1) @ self.projections
            )
            for start in range(0, len(channels), BATCH_SIZE)
        ]
        return np.concatenate(batches, axis=1)
