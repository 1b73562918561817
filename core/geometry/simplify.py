"""Polyline simplification for rendering (Douglas and Peucker, 1973)."""

import numpy as np

from shapescope.core.utils.array_types import Array, Points
from shapescope.core.utils.jit import kernel


def simplify_ring(ring: Points, tolerance: float) -> Array:
    """Simplify an (n, 2) ring to consecutive segments, in the format of `simplify_paths`."""
    return simplify_paths(ring, np.arange(-1, len(ring)), np.array((0, len(ring) + 1)), tolerance)


@kernel
def simplify_paths(points: Points, indices: Array, bounds: Array, tolerance: float) -> Array:
    """Approximate paths by line segments.

    One call takes a whole skeleton, which is ten times as fast as calling OpenCV for each branch.

    Parameters
    ----------
    points : ndarray of shape (n, 2)
    indices : ndarray of int
        The concatenated paths, as indices into `points`. No path may be empty.
    bounds : ndarray of int, shape (path_count + 1,)
        Path k is `indices[bounds[k] : bounds[k + 1]]`.
    tolerance : float
        The maximum distance from a path's point to its segment, in the units of `points`.

    Returns
    -------
    ndarray of shape (segment_count, 2, 2)
        The x, y of the start and the end of each segment.
    """
    segments = np.empty((len(indices), 2, 2))
    segment_count = 0
    end_stack = np.empty(len(indices), np.int64)
    for path in range(len(bounds) - 1):
        start = bounds[path]
        end_stack[0] = bounds[path + 1] - 1
        stack_size = 1
        while stack_size:
            end = end_stack[stack_size - 1]
            x = points[indices[start], 0]
            y = points[indices[start], 1]
            dx = points[indices[end], 0] - x
            dy = points[indices[end], 1] - y
            inverse_squared_length = 1 / (dx * dx + dy * dy + 1e-12)
            farthest = start
            max_squared_distance = tolerance * tolerance
            for i in range(start + 1, end):
                u = points[indices[i], 0] - x
                v = points[indices[i], 1] - y
                projection = min(max((u * dx + v * dy) * inverse_squared_length, 0.0), 1.0)
                squared_distance = (u - projection * dx) ** 2 + (v - projection * dy) ** 2
                if squared_distance > max_squared_distance:
                    farthest = i
                    max_squared_distance = squared_distance
            if farthest > start:
                end_stack[stack_size] = farthest
                stack_size += 1
            else:
                segments[segment_count, 0, 0] = x
                segments[segment_count, 0, 1] = y
                segments[segment_count, 1, 0] = x + dx
                segments[segment_count, 1, 1] = y + dy
                segment_count += 1
                start = end
                stack_size -= 1
    return segments[:segment_count]
