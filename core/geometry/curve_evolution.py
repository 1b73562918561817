"""Critical points by discrete curve evolution (Latecki and Lakämper, 1999)."""

import math

import numpy as np

from shapescope.core.geometry.polygon import compute_arc_lengths
from shapescope.core.utils.array_types import Array, Points
from shapescope.core.utils.jit import kernel

MIN_RELEVANCE = 0.5  # degrees, weighted by side lengths as fractions of the perimeter
MAX_COLLINEAR_CROSS_PRODUCT = 1e-3  # square pixels; below it, rounding decides the sign


def evolve_curve(
    ring: Points,
    min_relevance: float = MIN_RELEVANCE,
    min_vertex_count: int = 3,
    max_vertex_count: int = 10**9,
) -> Array:
    """Simplify a ring by repeatedly removing its least relevant vertex.

    A vertex between sides of lengths l1 and l2 has the relevance β · l1·l2 / (l1 + l2) / perimeter,
    where β is its turning angle in degrees. A vertex whose triangle contains another vertex is deferred
    until a neighbour is removed, so that the polygon never intersects itself.

    Parameters
    ----------
    ring : ndarray of shape (n, 2)
        Consecutive points must be distinct.
    min_relevance : float
        The evolution stops when every vertex has at least this relevance.
    min_vertex_count, max_vertex_count : int
        Bounds on the number of remaining vertices. They take precedence over `min_relevance`.

    Returns
    -------
    ndarray of int, shape (vertex_count,)
        The indices of the remaining vertices, ascending.
    """
    threshold = min_relevance * compute_arc_lengths(ring)[-1]
    return np.flatnonzero(_compute_removal_stages(ring, threshold, min_vertex_count, max_vertex_count) == 0)


def compute_vertex_lifetimes(ring: Points) -> Array:
    """Evolve an (n, 2) ring down to a triangle, and record when each vertex is removed.

    Returns
    -------
    ndarray of int, shape (n,)
        The vertex count of the smallest polygon that includes each vertex, or 0 if it is never removed.
    """
    return _compute_removal_stages(ring, math.inf, 3, len(ring))


@kernel
def _compute_removal_stages(
    ring: Points, threshold: float, min_vertex_count: int, max_vertex_count: int
) -> Array:
    """Return the polygon's vertex count just before each vertex was removed, or 0 if it remains.

    `threshold` is a relevance multiplied by the perimeter.
    """
    count = len(ring)
    predecessors = np.empty(count, np.int64)
    successors = np.empty(count, np.int64)
    removal_stages = np.zeros(count, np.int64)
    # The coordinates of the remaining vertices are packed into the first slots, in any order.
    slot_of_vertex = np.empty(count, np.int64)
    vertex_of_slot = np.empty(count, np.int64)
    xs = np.empty(count, np.float32)
    ys = np.empty(count, np.float32)
    relevances = np.empty(count, np.float32)
    relevance_bits = relevances.view(np.int32)
    tournament_tree = np.zeros(2 * count, np.int64)
    for i in range(count):
        predecessors[i] = (i - 1) % count
        successors[i] = (i + 1) % count
        slot_of_vertex[i] = i
        vertex_of_slot[i] = i
        xs[i] = ring[i, 0] - ring[0, 0]
        ys[i] = ring[i, 1] - ring[0, 1]
        relevances[i] = _compute_relevance(ring, predecessors[i], i, successors[i])
        _update_tournament_tree(tournament_tree, relevance_bits, i)

    remaining_count = count
    while remaining_count > min_vertex_count:
        vertex = tournament_tree[1] & 0xFFFFFFFF
        if relevances[vertex] >= (threshold if remaining_count <= max_vertex_count else math.inf):
            break
        relevances[vertex] = math.inf
        _update_tournament_tree(tournament_tree, relevance_bits, vertex)
        predecessor = predecessors[vertex]
        successor = successors[vertex]
        slot = slot_of_vertex[vertex]
        if _has_vertex_in_triangle(
            xs, ys, remaining_count, slot_of_vertex[predecessor], slot, slot_of_vertex[successor]
        ):
            continue
        removal_stages[vertex] = remaining_count
        successors[predecessor] = successor
        predecessors[successor] = predecessor
        remaining_count -= 1
        xs[slot] = xs[remaining_count]
        ys[slot] = ys[remaining_count]
        vertex_of_slot[slot] = vertex_of_slot[remaining_count]
        slot_of_vertex[vertex_of_slot[slot]] = slot
        for i in (predecessor, successor):
            relevances[i] = _compute_relevance(ring, predecessors[i], i, successors[i])
            _update_tournament_tree(tournament_tree, relevance_bits, i)
    return removal_stages


@kernel
def _update_tournament_tree(tree: Array, relevance_bits: Array, vertex: int) -> None:
    """Propagate a vertex's key to the root, `tree[1]`, so that each node holds its subtree's minimum.

    A key is the relevance in the upper 32 bits and the vertex in the lower 32. Relevances must not be
    negative: only then do floats sort like their bit patterns.
    """
    node = len(relevance_bits) + vertex
    key = np.int64(relevance_bits[vertex]) << 32 | vertex
    while node:
        tree[np.uint64(node)] = key
        key = min(key, tree[np.uint64(node ^ 1)])
        node >>= 1


@kernel
def _compute_relevance(ring: Points, predecessor: int, vertex: int, successor: int) -> float:
    """Return the relevance of `vertex`, not yet divided by the perimeter."""
    ux = ring[vertex, 0] - ring[predecessor, 0]
    uy = ring[vertex, 1] - ring[predecessor, 1]
    vx = ring[successor, 0] - ring[vertex, 0]
    vy = ring[successor, 1] - ring[vertex, 1]
    incoming_length = math.sqrt(ux * ux + uy * uy)
    outgoing_length = math.sqrt(vx * vx + vy * vy)
    turning_angle = math.degrees(abs(math.atan2(ux * vy - uy * vx, ux * vx + uy * vy)))
    return turning_angle * incoming_length * outgoing_length / (incoming_length + outgoing_length)


@kernel
def _has_vertex_in_triangle(xs: Array, ys: Array, count: int, a: int, b: int, c: int) -> bool:
    """Return whether one of the first `count` points lies strictly inside the triangle of slots a, b, c."""
    ax = xs[a]
    ay = ys[a]
    bx = xs[b]
    by = ys[b]
    cx = xs[c]
    cy = ys[c]
    twice_area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
    if abs(twice_area) < MAX_COLLINEAR_CROSS_PRODUCT:
        return False

    # The bounding box test is faster, and few triangles have a fourth vertex in their box.
    left = min(ax, bx, cx)
    right = max(ax, bx, cx)
    top = min(ay, by, cy)
    bottom = max(ay, by, cy)
    in_box_count = np.int32(0)
    for i in range(count):
        is_in_box = (left <= xs[i]) & (xs[i] <= right) & (top <= ys[i]) & (ys[i] <= bottom)
        in_box_count = np.int32(in_box_count + is_in_box)
    if in_box_count <= 3:
        return False

    has_vertex = False
    zero = np.float32(0)
    for i in range(count):
        x = xs[i]
        y = ys[i]
        has_vertex |= (
            (twice_area * ((ax - cx) * (y - cy) - (ay - cy) * (x - cx)) > zero)
            & (twice_area * ((bx - ax) * (y - ay) - (by - ay) * (x - ax)) > zero)
            & (twice_area * ((cx - bx) * (y - by) - (cy - by) * (x - bx)) > zero)
        )
    return has_vertex
