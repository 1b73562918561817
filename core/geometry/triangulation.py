"""Adaptive Delaunay triangulation of the interior of a shape, built on `cv2.Subdiv2D`."""

import math
from itertools import accumulate

import cv2
import numpy as np

from shapescope.core.utils.array_types import Array, Mask, Points
from shapescope.core.utils.jit import kernel

MAX_POINT_COUNT = 16_000  # bounds the time that a frame of noise can take
HASH_TABLE_SIZE = 1 << 15  # slots; well over MAX_POINT_COUNT
MAX_COORDINATE = 1000  # at this extent, Subdiv2D's fixed tolerances are harmless
INITIAL_POINT_COUNT = 320  # before refinement
MIN_INITIAL_RING_SIZE = 12  # points of each ring before refinement
MIN_OPPOSITE_COSINE = 0.3  # of the angle opposite a ring segment; a flatter triangle's disc is off-centre
NO_TRIANGLE = -2.0  # marks a ring segment without a triangle; below any cosine


def triangulate_interior(points: Points, ring_sizes: list[int]) -> tuple[Array, bool]:
    """Triangulate a region from a few hundred boundary points, adding the rest only where it is thin.

    Parameters
    ----------
    points : ndarray of shape (n, 2)
        The concatenated rings: the outline, clockwise on the screen, and the holes, anticlockwise.
        Coordinates must be exact in float32 and within ±`MAX_COORDINATE`, and n must not much exceed
        `MAX_POINT_COUNT`.
    ring_sizes : list of int
        The point count of each ring.

    Returns
    -------
    triangles : ndarray of int, shape (triangle_count, 3)
        The interior triangles, as indices into `points`.
    is_conforming : bool
        Whether every ring segment is a side of a triangle, so that the triangles tile the region exactly.
    """
    stride = max(len(points) // INITIAL_POINT_COUNT, 1)
    ring_starts = np.array(list(accumulate(ring_sizes, initial=0)))
    is_pending = np.zeros(len(points), bool)
    for start, size in zip(ring_starts.tolist(), ring_sizes, strict=False):
        is_pending[start : start + size : min(stride, max(size // MIN_INITIAL_RING_SIZE, 1))] = True
    points_float32 = points.astype(np.float32) + 0  # converts -0.0 to 0.0
    # Subdiv2D returns coordinates, not indices, so a point is identified by the 64 bits of its x and y.
    point_keys = points_float32.view(np.int64).ravel()
    radius = 8 * MAX_COORDINATE
    subdivision = cv2.Subdiv2D((-radius, -radius, 2 * radius, 2 * radius))
    is_inserted = np.zeros(len(points), bool)
    while True:
        subdivision.insert(_order_coarse_to_fine(points_float32, is_pending).tolist())
        is_inserted |= is_pending
        vertex_keys = np.asarray(subdivision.getTriangleList(), np.float32).view(np.int64)
        triangles = _look_up_vertex_indices(vertex_keys, point_keys, is_inserted)
        predecessors, successors = _link_inserted_points(is_inserted, ring_starts)
        is_interior = _find_interior_triangles(points, triangles, predecessors, successors)
        triangles = triangles.compress(is_interior, axis=0)
        is_pending, is_conforming = _select_refinement_points(points, triangles, is_inserted, successors)
        if not is_pending.any():
            return triangles, is_conforming


@kernel
def _order_coarse_to_fine(points: Points, is_selected: Mask) -> Points:
    """Return every 16th selected point, then every 4th, then the remainder.

    Inserted in boundary order, each point would invalidate many triangles.
    """
    ordered_points = np.empty_like(points)
    count = 0
    for level in range(3):
        rank = 0
        for i in range(len(points)):
            if is_selected[i] and (rank % 16 > 0) + (rank % 4 > 0) == level:
                ordered_points[count, 0] = points[i, 0]
                ordered_points[count, 1] = points[i, 1]
                count += 1
            rank += is_selected[i]
    return ordered_points[:count]


@kernel
def _look_up_vertex_indices(vertex_keys: Array, point_keys: Array, is_inserted: Mask) -> Array:
    """Return the index in `point_keys` of each of the (n, 3) `vertex_keys`, or -1 if it is not inserted."""
    table = np.zeros(HASH_TABLE_SIZE, np.int16)  # index + 1, or 0 in an empty slot
    for i in range(len(point_keys)):
        if is_inserted[i]:
            table[_find_hash_slot(table, point_keys, point_keys[i])] = i + 1
    indices = np.empty_like(vertex_keys)
    for triangle in range(len(vertex_keys)):
        for k in range(3):
            indices[triangle, k] = table[_find_hash_slot(table, point_keys, vertex_keys[triangle, k])] - 1
    return indices


@kernel
def _find_hash_slot(table: Array, point_keys: Array, key: int) -> int:
    """Probe linearly for the slot of `key`, or an empty one. `table` must not be full."""
    slot = (key * 0x2545F4914F6CDD1D >> 49) % HASH_TABLE_SIZE
    while table[slot] and point_keys[table[slot] - 1] != key:
        slot = (slot + 1) % HASH_TABLE_SIZE
    return slot


@kernel
def _link_inserted_points(is_inserted: Mask, ring_starts: Array) -> tuple[Array, Array]:
    """Return each inserted point's predecessor and successor. Each ring's first point must be inserted."""
    predecessors = np.zeros(len(is_inserted), np.int64)
    successors = np.zeros(len(is_inserted), np.int64)
    for ring in range(len(ring_starts) - 1):
        first = last = ring_starts[ring]
        for i in range(first + 1, ring_starts[ring + 1]):
            if is_inserted[i]:
                successors[last] = i
                predecessors[i] = last
                last = i
        successors[last] = first
        predecessors[first] = last
    return predecessors, successors


@kernel
def _compute_cross_product(points: Points, a: int, b: int, x: float, y: float) -> float:
    """Return (b − a) × ((x, y) − a), which is positive on the interior side of a ring segment from a to b."""
    ax = points[a, 0]
    ay = points[a, 1]
    return (points[b, 0] - ax) * (y - ay) - (points[b, 1] - ay) * (x - ax)


@kernel
def _find_interior_triangles(
    points: Points, triangles: Array, predecessors: Array, successors: Array
) -> Mask:
    """Mark the non-degenerate triangles whose centroid is in the ring's interior angle at every vertex."""
    is_interior = np.zeros(len(triangles), np.bool_)
    for triangle in range(len(triangles)):
        a = triangles[triangle, 0]
        b = triangles[triangle, 1]
        c = triangles[triangle, 2]
        x = (points[a, 0] + points[b, 0] + points[c, 0]) / 3
        y = (points[a, 1] + points[b, 1] + points[c, 1]) / 3
        is_interior[triangle] = _compute_cross_product(points, a, b, points[c, 0], points[c, 1]) != 0
        for vertex in (a, b, c):
            predecessor = predecessors[vertex]
            successor = successors[vertex]
            is_inside_incoming = _compute_cross_product(points, predecessor, vertex, x, y) > 0
            is_inside_outgoing = _compute_cross_product(points, vertex, successor, x, y) > 0
            next_x = points[successor, 0]
            next_y = points[successor, 1]
            is_convex = _compute_cross_product(points, predecessor, vertex, next_x, next_y) > 0
            # A convex angle is the intersection of the two half-planes, and a reflex angle their union.
            if is_inside_incoming + is_inside_outgoing < 1 + is_convex:
                is_interior[triangle] = False
    return is_interior


@kernel
def _select_refinement_points(
    points: Points, triangles: Array, is_inserted: Mask, successors: Array
) -> tuple[Mask, bool]:
    """Mark the skipped points of each ring segment that has no triangle, or too flat a triangle.

    Also return whether every segment has a triangle. Each ring's first point must be inserted.
    """
    cosines = np.full(len(points), NO_TRIANGLE)  # of the angle opposite the segment that starts at each point
    for triangle in range(len(triangles)):
        for k in range(3):
            a = triangles[triangle, k]
            b = triangles[triangle, k - 1]
            c = triangles[triangle, k - 2]
            if successors[a] == b or successors[b] == a:
                ux = points[a, 0] - points[c, 0]
                uy = points[a, 1] - points[c, 1]
                vx = points[b, 0] - points[c, 0]
                vy = points[b, 1] - points[c, 1]
                cosine = (ux * vx + uy * vy) / math.sqrt((ux * ux + uy * uy) * (vx * vx + vy * vy))
                cosines[a if successors[a] == b else b] = cosine

    is_selected = np.zeros(len(points), np.bool_)
    is_conforming = True
    is_segment_coarse = False
    for i in range(len(points)):
        if is_inserted[i]:
            is_segment_coarse = cosines[i] < MIN_OPPOSITE_COSINE
            is_conforming = is_conforming and cosines[i] > NO_TRIANGLE
        else:
            is_selected[i] = is_segment_coarse
    return is_selected, is_conforming
