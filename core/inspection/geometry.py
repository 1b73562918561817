"""A shape's geometry at every stage of skeleton pruning and of discrete curve evolution."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from shapescope.core.geometry.curve_evolution import compute_vertex_lifetimes
from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.polygon import rasterise_rings
from shapescope.core.geometry.shape import Shape
from shapescope.core.geometry.skeleton import Skeleton
from shapescope.core.utils.array_types import Array, Mask, Points
from shapescope.core.utils.jit import kernel

GRID_RESOLUTION = 512  # cells along the longer side of the shape's bounding box
GRID_MARGIN = 2  # cells of background on each side
PRUNING_CACHE_SIZE = 8  # pruned skeletons
# By junction count, then the loop. The index of a kind is skan's `branch_type`.
BRANCH_KINDS = ("end to end", "end to junction", "between junctions", "loop")
_LOOP_KIND_INDEX = 3


class RasterGrid(NamedTuple):
    """The shape rasterised at `GRID_RESOLUTION`, so that area measurements do not depend on its size."""

    mask: Mask
    origin: Points  # (2,): x, y of the first cell's centre, in image pixels
    cell_size: float  # in image pixels


class BranchStatistics(NamedTuple):
    """Measurements with one entry for each of a skeleton's `branches`."""

    lengths: Array  # in pixels
    mean_radii: Array  # in pixels
    kinds: list[str]  # from `BRANCH_KINDS`


@dataclass(frozen=True, eq=False)
class PrunedSkeleton:
    """A skeleton at one stage of pruning, and the shape that the union of its discs reconstructs."""

    skeleton: Skeleton
    grid: RasterGrid

    @cached_property
    def branches(self) -> BranchStatistics:
        """The length, length-weighted mean radius and kind of each branch."""
        skeleton = self.skeleton
        if not skeleton.branches:
            return BranchStatistics(np.zeros(0), np.zeros(0), [])
        nodes = np.concatenate(skeleton.branches)
        bounds = np.cumsum([0, *map(len, skeleton.branches)])
        first_indices = bounds[:-1]
        last_indices = bounds[1:] - 1

        edge_lengths = np.append(np.hypot(*np.diff(skeleton.points[nodes], axis=0).T), 0) + 1e-12
        edge_lengths[last_indices] = 0  # no edge joins a branch to the next one in `nodes`
        lengths = np.add.reduceat(edge_lengths, first_indices)
        radii = skeleton.radii[nodes]
        mean_radii = np.add.reduceat(edge_lengths * (radii + np.roll(radii, -1)) / 2, first_indices) / lengths

        first_nodes = nodes[first_indices]
        last_nodes = nodes[last_indices]
        junction_counts = (skeleton.degrees[[first_nodes, last_nodes]] > 1).sum(axis=0)
        kind_indices = np.where(first_nodes == last_nodes, _LOOP_KIND_INDEX, junction_counts)
        return BranchStatistics(lengths, mean_radii, [BRANCH_KINDS[index] for index in kind_indices])

    @cached_property
    def rebuilt(self) -> list[Points]:
        """The outlines and holes of the union of the discs, as x, y in image pixels."""
        rings: list[Points] = []
        for component in trace_shapes(self._reconstruction):
            rings.extend(ring * self.grid.cell_size + self.grid.origin for ring in component.rings)
        return rings

    @cached_property
    def error(self) -> float:
        """The fraction of the shape's area that the discs do not cover."""
        uncovered_area = int(np.count_nonzero(self.grid.mask & ~self._reconstruction))
        return uncovered_area / max(int(np.count_nonzero(self.grid.mask)), 1)

    def find_nearest_disc(self, point: Points) -> int:
        """Return the index of the skeleton point nearest to `point`, which is x, y in image pixels."""
        return int(np.hypot(*(self.skeleton.points - point).T).argmin())

    @cached_property
    def _reconstruction(self) -> Mask:
        centres = (self.skeleton.points - self.grid.origin) / self.grid.cell_size
        return _rasterise_discs(centres, self.skeleton.radii / self.grid.cell_size, *self.grid.mask.shape)


class GeometryInspection:
    """The distance transform, pruned skeletons and evolved polygons of one shape."""

    def __init__(self, shape: Shape) -> None:
        grid = _rasterise_shape(shape)
        self.shape = shape
        self.grid = grid

        # A closure, unlike a bound method, forms no reference cycle with this object.
        @lru_cache(PRUNING_CACHE_SIZE)
        def prune_skeleton(branch_count: int) -> PrunedSkeleton:
            return PrunedSkeleton(shape.pruner.prune(branch_count), grid)

        self._prune_skeleton = prune_skeleton

    @cached_property
    def distances(self) -> Array:
        """The distance from each cell of `grid` to the background, in image pixels."""
        distances = cv2.distanceTransform(self.grid.mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return distances * self.grid.cell_size

    def pruned(self, branches: int | None = None) -> PrunedSkeleton:
        """Prune to that number of the most significant `branches`; by default, as in `Shape.skeleton`."""
        return self._prune_skeleton(self.shape.pruner.default_branch_count if branches is None else branches)

    def evolved(self, vertices: int) -> Points:
        """Return the polygon to which curve evolution reduces the outline, as (vertices, 2) image pixels."""
        return self.shape.even_outline[self._vertex_lifetimes <= vertices]

    def find_generated_disc(self, index: int, skeleton: Skeleton) -> int:
        """Find the disc whose generating point is nearest to `skeleton.boundary[index]` along its ring."""
        ring_bounds = np.cumsum([0, *map(len, self.shape.rings)])
        bound_index = np.searchsorted(ring_bounds, index, side="right")
        start = ring_bounds[bound_index - 1]
        stop = ring_bounds[bound_index]
        offsets = np.abs(skeleton.generating_indices - index)
        cyclic_offsets = np.minimum(offsets, stop - start - offsets)
        is_on_ring = (skeleton.generating_indices >= start) & (skeleton.generating_indices < stop)
        return int(np.where(is_on_ring, cyclic_offsets, ring_bounds[-1]).min(axis=1).argmin())

    @cached_property
    def _vertex_lifetimes(self) -> Array:
        return compute_vertex_lifetimes(self.shape.even_outline)


def _rasterise_shape(shape: Shape) -> RasterGrid:
    x, y, width, height = shape.box
    cell_size = max(width, height) / GRID_RESOLUTION
    origin = np.array((x, y)) - 0.5 - GRID_MARGIN * cell_size
    column_count = math.ceil(width / cell_size) + 2 * GRID_MARGIN + 1
    row_count = math.ceil(height / cell_size) + 2 * GRID_MARGIN + 1
    rings = [(ring - origin) / cell_size for ring in shape.rings]
    return RasterGrid(rasterise_rings(rings, (0, 0, column_count, row_count)), origin, cell_size)


@kernel
def _rasterise_discs(centres: Points, radii: Array, height: int, width: int) -> Mask:
    """Return the mask of a union of discs, clipped to the grid. Requires finite values, in cells.

    Each disc marks only the ends of its rows, and a prefix sum counts the discs over each cell.
    """
    count_changes = np.zeros((height, width + 1), np.int32)
    for i in range(len(radii)):
        x = centres[i, 0]
        y = centres[i, 1]
        radius = radii[i]
        for row in range(max(math.ceil(y - radius), 0), min(math.floor(y + radius) + 1, height)):
            half_width = math.sqrt(max(radius * radius - (row - y) ** 2, 0.0))
            count_changes[row, min(max(math.ceil(x - half_width), 0), width)] += 1
            count_changes[row, min(max(math.floor(x + half_width) + 1, 0), width)] -= 1
    mask = np.empty((height, width), np.bool_)
    for row in range(height):
        disc_count = 0
        for column in range(width):
            disc_count += count_changes[row, column]
            mask[row, column] = disc_count > 0
    return mask
