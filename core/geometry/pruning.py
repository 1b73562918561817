"""Skeleton pruning as a trade-off between simplicity and reconstruction error.

The skeleton is treated as a forest that is rooted at its loops and at its largest disc. At each junction
the heavy child continues the branch, and a lighter child starts a new branch. A branch's weight is what
the union of the discs would lose without it: the area, plus a term in the length by which it protrudes,
so that a thin antenna counts too. The k heaviest branches are retained, for the k that minimises

    (k + BRANCH_COUNT_OFFSET) · (weight of the other branches + tolerance).

A product has no trade-off coefficient to tune: a rough outline raises the residual error, and with it
the error that a branch must remove.
"""

import math
from typing import NamedTuple

import numpy as np

from shapescope.core.geometry.skeleton import Skeleton
from shapescope.core.utils.array_types import Array, Mask, Points
from shapescope.core.utils.jit import kernel

BRANCH_COUNT_OFFSET = 4  # branches; see the module's docstring
AREA_TOLERANCE = 0.03  # fraction of the shape's area
OUTLINE_TOLERANCE = 0.25  # pixels of error along the whole perimeter
PROTRUSION_WEIGHT = 0.5  # of the squared protrusion length, relative to the area
MIN_DOMINANT_WEIGHT_RATIO = 2  # heavy child / light child, for a branch to continue past its last junction


class _Forest(NamedTuple):
    order: Array  # the points that are neither on a loop nor the root, children before parents
    parents: Array  # (n,) valid for the points in `order`
    heavy_children: Array  # (n,) the child that continues each point's branch, or -1
    weights: Array  # (n,) of each point's branch from that point outwards, in square pixels


class SkeletonPruner:
    """Ranks the branches of a skeleton by weight, and prunes it to any branch count. Loops are never pruned.

    Parameters
    ----------
    unpruned : Skeleton
    area, perimeter : float
        Of the shape, in pixels. They set the error tolerance.

    Attributes
    ----------
    weights : ndarray of shape (branch_count,)
        Descending, in square pixels.
    default_branch_count : int
        The optimal count, which `Shape.skeleton` and the classifiers use.
    """

    def __init__(self, unpruned: Skeleton, area: float, perimeter: float) -> None:
        self.unpruned = unpruned
        root = int(unpruned.radii.argmax())
        forest = _Forest(*_build_weighted_forest(unpruned.points, unpruned.radii, unpruned.edges, root))
        self._forest = forest
        is_branch_start = forest.heavy_children[forest.parents[forest.order]] != forest.order
        ascending_weights = forest.weights[forest.order[is_branch_start]]
        ascending_weights.sort()
        self.weights = ascending_weights[::-1]
        tolerance = AREA_TOLERANCE * area + OUTLINE_TOLERANCE * perimeter
        self.default_branch_count = _find_optimal_branch_count(ascending_weights, tolerance)

    def prune(self, branch_count: int) -> Skeleton:
        """Return the skeleton of the `branch_count` heaviest branches."""
        branch_count = min(branch_count, len(self.weights))
        min_weight = self.weights[branch_count - 1] if branch_count > 0 else math.inf
        return self.unpruned.extract_subgraph(_select_retained_points(*self._forest, min_weight))


@kernel
def _find_optimal_branch_count(ascending_weights: Array, tolerance: float) -> int:
    """Minimise the cost in the module's docstring. A tie goes to the smaller count."""
    optimal_count = 0
    min_cost = math.inf
    error = tolerance
    for pruned_count in range(len(ascending_weights) + 1):
        count = len(ascending_weights) - pruned_count
        cost = (count + BRANCH_COUNT_OFFSET) * error
        if cost <= min_cost:
            optimal_count = count
            min_cost = cost
        error += ascending_weights[pruned_count] if count else 0
    return optimal_count


@kernel
def _build_weighted_forest(
    points: Points, radii: Array, edges: Array, root: int
) -> tuple[Array, Array, Array, Array]:
    """Remove leaves until only the loops and `root` remain, and return the fields of a `_Forest`.

    The graph must be connected.
    """
    count = len(points)
    degrees = np.zeros(count, np.int64)
    # The XOR of a point's remaining neighbours, which equals its parent once it is a leaf.
    parents = np.zeros(count, np.int64)
    for edge in range(len(edges)):
        a = edges[edge, 0]
        b = edges[edge, 1]
        degrees[a] += 1
        degrees[b] += 1
        parents[a] ^= b
        parents[b] ^= a

    order = np.empty(count, np.int64)  # also the queue of leaves
    heavy_children = np.empty(count, np.int64)
    areas = np.zeros(count)
    protrusions = np.zeros(count)
    weights = np.zeros(count)
    queued_count = removed_count = 0
    for point in range(count):
        heavy_children[point] = -1
        if degrees[point] == 1 and point != root:
            order[queued_count] = point
            queued_count += 1

    while removed_count < queued_count:
        point = order[removed_count]
        removed_count += 1
        parent = parents[point]
        distance = math.sqrt(
            (points[point, 0] - points[parent, 0]) ** 2 + (points[point, 1] - points[parent, 1]) ** 2
        )
        areas[point] += _compute_uncovered_area(radii[point], radii[parent], distance)
        protrusions[point] += max(distance + radii[point] - radii[parent], 0.0)
        weights[point] = areas[point] + PROTRUSION_WEIGHT * max(protrusions[point] - 1, 0.0) ** 2
        if heavy_children[parent] < 0 or weights[point] > weights[heavy_children[parent]]:
            heavy_children[parent] = point
        parents[parent] ^= point
        degrees[parent] -= 1
        degrees[point] = 0
        if degrees[parent] == 1 and parent != root:
            areas[parent] = areas[heavy_children[parent]]
            protrusions[parent] = protrusions[heavy_children[parent]]
            order[queued_count] = parent
            queued_count += 1

    # Every child of a point that was never removed starts a branch.
    for point in range(count):
        if degrees[point] or point == root:
            heavy_children[point] = -1
    return order[:removed_count], parents, heavy_children, weights


@kernel
def _compute_uncovered_area(radius: float, other_radius: float, distance: float) -> float:
    """Return the area of a disc outside another disc, which it must overlap, at `distance` from it."""
    if distance <= abs(radius - other_radius) + 1e-9:
        return math.pi * max(radius**2 - other_radius**2, 0.0)
    chord_distance = (distance**2 + radius**2 - other_radius**2) / (2 * distance)
    half_chord = math.sqrt(max(radius**2 - chord_distance**2, 0.0))
    sector_area = radius**2 * math.atan2(half_chord, -chord_distance)
    other_sector_area = other_radius**2 * math.atan2(half_chord, distance - chord_distance)
    return max(sector_area - other_sector_area + distance * half_chord, 0.0)


@kernel
def _select_retained_points(
    order: Array, parents: Array, heavy_children: Array, weights: Array, min_weight: float
) -> Mask:
    """Mark the points that remain when the branches of a `_Forest` below `min_weight` are pruned."""
    count = len(parents)
    light_weights = np.zeros(count)  # of the heaviest branch that starts at each point
    subtree_weights = np.zeros(count)  # of the heaviest branch that starts at each point or below it
    for point in order:
        parent = parents[point]
        if heavy_children[parent] != point:
            light_weights[parent] = max(light_weights[parent], weights[point])
        subtree_weights[parent] = max(subtree_weights[parent], subtree_weights[point], light_weights[parent])

    is_retained = np.empty(count, np.bool_)
    is_retained[:] = True
    for i in range(len(order) - 1, -1, -1):
        point = order[i]
        parent = parents[point]
        if heavy_children[parent] != point:
            is_significant = weights[point] >= min_weight
        else:
            # Children of similar weight at a last junction are pruned together, or the skeleton of a blunt
            # end would bend into one corner.
            is_significant = (
                subtree_weights[parent] >= min_weight
                or weights[point] > MIN_DOMINANT_WEIGHT_RATIO * light_weights[parent]
            )
        is_retained[point] = is_retained[parent] and is_significant
    return is_retained
