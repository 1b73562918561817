"""`ShapeIndex`: scores a query against every shape of a collection."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from shapescope.core.retrieval.diffusion import DiffusionGraph
from shapescope.core.retrieval.neighbours import NeighbourLists, compute_distances
from shapescope.core.retrieval.whitening import Whitening
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.progress import ProgressCallback, ignore_progress

MIN_INCREMENTAL_COUNT = 5000  # a smaller index is refitted on every change, which takes about a second
MAX_CHANGED_FRACTION = 0.1  # of the shapes, added or removed since the whitening was fitted


@dataclass(frozen=True, eq=False)
class ShapeIndex:
    """The whitened channels of a collection, and their nearest neighbours."""

    whitening: Whitening
    embeddings: Array  # (channel_count, shape_count, component_count)
    neighbours: NeighbourLists
    changed_count: int = 0  # shapes added or removed since `whitening` was fitted

    @classmethod
    def fit(cls, channels: Array, progress: ProgressCallback = ignore_progress) -> Self:
        """Index the (shape_count, channel_count, channel_size) results of `compute_channels`."""
        whitening = Whitening.fit(channels)
        embeddings = whitening.transform(channels)
        return cls(whitening, embeddings, NeighbourLists.build(embeddings, progress))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """Restore the result of `to_arrays`."""
        return cls(
            Whitening(arrays["centres"], arrays["projections"]),
            arrays["embeddings"],
            NeighbourLists(arrays["neighbours"], arrays["radii"]),
            int(arrays["changed_count"]),
        )

    def to_arrays(self) -> dict[str, Array]:
        """Return the fitted state by name."""
        return {
            "centres": self.whitening.centres,
            "projections": self.whitening.projections,
            "embeddings": self.embeddings,
            "neighbours": self.neighbours.indices,
            "radii": self.neighbours.radii,
            "changed_count": np.array(self.changed_count),
        }

    def update(
        self, channels: Array, previous_rows: Array, progress: ProgressCallback = ignore_progress
    ) -> Self:
        """Index a changed collection. A large one with few changes keeps its whitening and most neighbours.

        Parameters
        ----------
        channels : ndarray of shape (shape_count, channel_count, channel_size)
        previous_rows : ndarray of int, shape (shape_count,)
            Each shape's row in this index, or -1 for a new shape.
        progress : ProgressCallback
        """
        retained_count = int(np.count_nonzero(previous_rows >= 0))
        changed_count = self.changed_count + self.embeddings.shape[1] + len(channels) - 2 * retained_count
        if len(channels) < MIN_INCREMENTAL_COUNT or changed_count > MAX_CHANGED_FRACTION * len(channels):
            return self.fit(channels, progress)
        embeddings = self.whitening.transform(channels)
        neighbours = self.neighbours.update(previous_rows, embeddings, progress)
        return type(self)(self.whitening, embeddings, neighbours, changed_count)

    def compute_scores(self, query_channels: Array, *, rerank: bool = True) -> Array:
        """Score the (channel_count, channel_size) result of `compute_channels` against every shape.

        Returns
        -------
        ndarray of shape (shape_count,), float32
            1 / (1 + distance): 1 for an identical shape, and at most about 0.5 for an unrelated one.
        """
        distances = compute_distances(self.whitening.transform(query_channels[None]), self.embeddings)[0]
        return 1 / (1 + (self._graph.rerank(distances) if rerank else distances))

    @cached_property
    def _graph(self) -> DiffusionGraph:
        return DiffusionGraph(self.neighbours.indices)
