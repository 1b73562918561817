"""Collecting samples of an object from consecutive camera frames, without near-duplicates."""

import math
from collections import deque

import numpy as np
import scipy

from shapescope.core.data.samples import Sample, create_group_name
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import ImageArray, Points

MIN_TOLERANCE = 2.0  # pixels by which noise moves an outline
RELATIVE_TOLERANCE = 0.06  # distance between duplicate outlines, as a fraction of `Moments.spread`
MAX_OUTLIER_FRACTION = 0.03  # of a duplicate's points beyond the tolerance; so few are flicker
QUERY_STRIDE = 4  # one outline point in this many is tested
HISTORY_LENGTH = 48  # recent samples that are compared; a pose that recurs after more is accepted again


class SampleRecording:
    """One recording of an object of the class `label`. All its samples belong to one new group."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.accepted_count = 0
        self.skipped_count = 0
        self._group = create_group_name("recording")
        self._recent_shapes: deque[Shape] = deque(maxlen=HISTORY_LENGTH)

    def create_sample_if_novel(self, shape: Shape, image: ImageArray | None = None) -> Sample | None:
        """Return a sample of `shape` in `image`, or None if a recent one has its outline and position."""
        if any(_is_near_duplicate(shape, recent_shape) for recent_shape in reversed(self._recent_shapes)):
            self.skipped_count += 1
            return None
        self.accepted_count += 1
        self._recent_shapes.append(shape)
        return Sample.of(shape, self.label, self._group, image=image)


def _is_near_duplicate(shape: Shape, other: Shape) -> bool:
    spread = shape.moments.spread
    tolerance = max(MIN_TOLERANCE, RELATIVE_TOLERANCE * spread)
    # Elsewhere in the image the lighting and the perspective differ, even for a coin.
    if math.dist(shape.centroid, other.centroid) > spread:
        return False
    if np.abs(np.subtract(shape.box[2:], other.box[2:])).max() > 2 * tolerance:
        return False
    points = shape.even_outline - shape.centroid
    other_points = other.even_outline - other.centroid
    return _is_near_outline(points, other_points, tolerance) and _is_near_outline(
        other_points, points, tolerance
    )


def _is_near_outline(points: Points, outline: Points, tolerance: float) -> bool:
    """Return whether nearly all `points` are within `tolerance` pixels of a point of `outline`."""
    distances, _ = scipy.spatial.cKDTree(outline).query(points[::QUERY_STRIDE])
    return bool(np.mean(distances > tolerance) < MAX_OUTLIER_FRACTION)
