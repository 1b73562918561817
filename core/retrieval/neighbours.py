"""The distance between embedded shapes, and their exact k-nearest-neighbour lists in linear memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapescope.core.utils.array_types import Array
from shapescope.core.utils.progress import ProgressCallback

FUSION_SHARPNESS = 3.0  # towards 0 the channels' cosines are averaged; towards infinity the largest counts
MIN_NEIGHBOUR_COUNT = 2
MAX_NEIGHBOUR_COUNT = 10
MAX_BLOCK_SIZE = 4_000_000  # distances in memory together


def compute_distances(queries: Array, embeddings: Array) -> Array:
    """Return 1 minus the soft maximum over channels of the cosine, from 0 to 2.

    Parameters
    ----------
    queries : ndarray of shape (channel_count, query_count, component_count)
    embeddings : ndarray of shape (channel_count, shape_count, component_count)

    Returns
    -------
    ndarray of shape (query_count, shape_count), float32
    """
    totals = np.zeros((queries.shape[1], embeddings.shape[1]), np.float32)
    for query_channel, channel in zip(queries, embeddings, strict=True):
        exponents = (FUSION_SHARPNESS * query_channel) @ channel.T
        totals += np.exp(exponents, out=exponents)
    return np.maximum(1 - np.log(totals / len(queries)) / FUSION_SHARPNESS, 0)


@dataclass(frozen=True, eq=False)
class NeighbourLists:
    """The nearest shapes to each shape, itself included, in no order."""

    indices: Array  # (shape_count, list_length)
    radii: Array  # (shape_count,): the distance to the farthest of them

    @classmethod
    def build(cls, embeddings: Array, progress: ProgressCallback) -> Self:
        """Compare all pairs of (channel_count, shape_count, component_count) `embeddings`."""
        shape_count = embeddings.shape[1]
        # In a small collection, long lists would link unrelated shapes.
        neighbour_count = min(
            max(round(math.sqrt(shape_count) / 2), MIN_NEIGHBOUR_COUNT), MAX_NEIGHBOUR_COUNT
        )
        list_length = min(neighbour_count + 1, shape_count)
        lists = cls(np.empty((shape_count, list_length), np.int32), np.empty(shape_count, np.float32))
        lists._fill_rows(np.arange(shape_count), embeddings, progress)
        return lists

    def update(self, previous_rows: Array, embeddings: Array, progress: ProgressCallback) -> Self:
        """Return the lists after shapes were added or removed, recomputing only those that change.

        Parameters
        ----------
        previous_rows : ndarray of int, shape (shape_count,)
            Each shape's row in these lists, or -1 for a new shape.
        embeddings : ndarray of shape (channel_count, shape_count, component_count)
            Those of the retained shapes must be unchanged.
        progress : ProgressCallback
        """
        is_new = previous_rows < 0
        current_rows = np.full(len(self.indices), -1, np.int32)
        current_rows[previous_rows[~is_new]] = np.flatnonzero(~is_new)
        lists = type(self)(current_rows[self.indices[previous_rows]], self.radii[previous_rows])
        is_stale = is_new | (lists.indices < 0).any(axis=1)
        for _, distances in _iterate_blocks(np.flatnonzero(is_new), embeddings, progress):
            is_stale |= distances.min(axis=0) < lists.radii
        lists._fill_rows(np.flatnonzero(is_stale), embeddings, progress)
        return lists

    def _fill_rows(self, rows: Array, embeddings: Array, progress: ProgressCallback) -> None:
        list_length = self.indices.shape[1]
        for block_rows, distances in _iterate_blocks(rows, embeddings, progress):
            nearest = np.argpartition(distances, list_length - 1, axis=1)[:, :list_length]
            self.indices[block_rows] = nearest
            self.radii[block_rows] = np.take_along_axis(distances, nearest, axis=1).max(axis=1)


def _iterate_blocks(
    rows: Array, embeddings: Array, progress: ProgressCallback
) -> Iterator[tuple[Array, Array]]:
    """Yield consecutive blocks of `rows`, each with its distances to all shapes."""
    block_length = max(MAX_BLOCK_SIZE // embeddings.shape[1], 1)
    for start in range(0, len(rows), block_length):
        progress("Indexing", start, len(rows))
        block_rows = rows[start : start + block_length]
        yield block_rows, compute_distances(embeddings[:, block_rows], embeddings)
