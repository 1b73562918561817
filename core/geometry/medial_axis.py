"""The unpruned skeleton: the circumcentres of the Delaunay triangles inside a shape.

Each triangle's circumcircle is a maximal disc, its vertices are the disc's generating points, and
triangles that share a side are adjacent in the graph.
"""

import math
from collections.abc import Sequence

import numpy as np
import scipy

from shapescope.core.geometry.skeleton import Skeleton
from shapescope.core.geometry.triangulation import MAX_COORDINATE, MAX_POINT_COUNT, triangulate_interior
from shapescope.core.utils.array_types import Array, Points
from shapescope.core.utils.jit import kernel

MIN_SUBSAMPLED_RING_SIZE = 8  # points that subsampling leaves in a ring
# Multiples of 1/1024 up to MAX_COORDINATE are exact in float32, as the triangulation requires.
QUANTISATION_STEPS = 1024


def compute_medial_axis(rings: Sequence[Points]) -> Skeleton:
    """Compute the unpruned skeleton of a region.

    Parameters
    ----------
    rings : sequence of ndarray of shape (n, 2)
        The outline, clockwise on the screen, followed by the holes, anticlockwise.

    Returns
    -------
    Skeleton
        Connected, in the coordinates of `rings`.
    """
    boundary = np.concatenate(rings)
    indices_by_ring = _subsample_rings(rings)
    boundary_indices = np.concatenate(indices_by_ring)
    origin = boundary[0]
    offsets = boundary.take(boundary_indices, axis=0) - origin
    scale = MAX_COORDINATE / np.abs(offsets).max()
    points = np.rint(offsets * (scale * QUANTISATION_STEPS)) / QUANTISATION_STEPS
    triangles, is_conforming = triangulate_interior(points, [len(indices) for indices in indices_by_ring])
    centres, radii = _compute_circumcircles(points, triangles)
    edges = _find_adjacent_triangles(triangles, len(points))
    skeleton = Skeleton(
        centres / scale + origin, radii / scale, boundary, boundary_indices.take(triangles), edges
    )
    # Subsampled rings can intersect, which disconnects the graph.
    return skeleton if is_conforming else _extract_largest_component(skeleton)


def _subsample_rings(rings: Sequence[Points]) -> list[Array]:
    """Return each ring's indices into the concatenated rings, about `MAX_POINT_COUNT` in all at most."""
    stride = math.ceil(sum(map(len, rings)) / MAX_POINT_COUNT)
    indices_by_ring = []
    start = 0
    for ring in rings:
        max_stride = max(len(ring) // MIN_SUBSAMPLED_RING_SIZE, 1)
        indices_by_ring.append(np.arange(start, start + len(ring), min(stride, max_stride)))
        start += len(ring)
    return indices_by_ring


@kernel
def _compute_circumcircles(points: Points, triangles: Array) -> tuple[Points, Array]:
    """Return the (n, 2) centres and (n,) radii of (n, 3) triangles, none of which may be degenerate."""
    centres = np.empty((len(triangles), 2))
    radii = np.empty(len(triangles))
    for triangle in range(len(triangles)):
        a = triangles[triangle, 0]
        b = triangles[triangle, 1]
        c = triangles[triangle, 2]
        ux = points[b, 0] - points[a, 0]
        uy = points[b, 1] - points[a, 1]
        vx = points[c, 0] - points[a, 0]
        vy = points[c, 1] - points[a, 1]
        u_squared = ux * ux + uy * uy
        v_squared = vx * vx + vy * vy
        divisor = 2 * (ux * vy - uy * vx)
        x = (vy * u_squared - uy * v_squared) / divisor
        y = (ux * v_squared - vx * u_squared) / divisor
        centres[triangle, 0] = points[a, 0] + x
        centres[triangle, 1] = points[a, 1] + y
        radii[triangle] = math.sqrt(x * x + y * y)
    return centres, radii


@kernel
def _find_adjacent_triangles(triangles: Array, point_count: int) -> Array:
    """Return the (m, 2) pairs of triangles that share a side. At most two may share any one side."""
    # Each vertex heads a linked list of the sides whose lower vertex it is. Side 0 ends a list.
    list_heads = np.zeros(point_count, np.int64)
    next_sides = np.zeros(3 * len(triangles) + 1, np.int64)
    upper_vertices = np.zeros_like(next_sides)
    pairs = np.empty((2 * len(triangles), 2), np.int64)
    pair_count = 0
    for triangle in range(len(triangles)):
        for k in range(3):
            lower = min(triangles[triangle, k], triangles[triangle, k - 1])
            upper = max(triangles[triangle, k], triangles[triangle, k - 1])
            twin_side = list_heads[lower]
            while twin_side and upper_vertices[twin_side] != upper:
                twin_side = next_sides[twin_side]
            if twin_side:
                pairs[pair_count, 0] = (twin_side - 1) // 3
                pairs[pair_count, 1] = triangle
                pair_count += 1
            else:
                side = 3 * triangle + k + 1
                upper_vertices[side] = upper
                next_sides[side] = list_heads[lower]
                list_heads[lower] = side
    return pairs[:pair_count]


def _extract_largest_component(skeleton: Skeleton) -> Skeleton:
    point_count = len(skeleton.points)
    adjacency = scipy.sparse.coo_array(
        (np.ones(len(skeleton.edges)), tuple(skeleton.edges.T)), shape=(point_count, point_count)
    )
    _, labels = scipy.sparse.csgraph.connected_components(adjacency, directed=False)
    return skeleton.extract_subgraph(labels == np.bincount(labels).argmax())
