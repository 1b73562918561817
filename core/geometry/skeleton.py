"""The `Skeleton` class: a medial axis as a graph, and its decomposition into branches."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from shapescope.core.utils.array_types import Array, Mask, Points
from shapescope.core.utils.jit import kernel


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A connected graph of the centres of maximal discs. The skeleton of a disc is a single point.

    Attributes
    ----------
    points : ndarray of shape (n, 2)
        The x, y of the centres, in the image's pixels.
    radii : ndarray of shape (n,)
        In pixels.
    boundary : ndarray of shape (boundary_count, 2)
        The points of the outline, followed by those of the holes.
    generating_indices : ndarray of int, shape (n, 3)
        The indices into `boundary` of the points that each disc touches.
    edges : ndarray of int, shape (m, 2)
        Indices into `points`.
    """

    points: Points
    radii: Array
    boundary: Points
    generating_indices: Array
    edges: Array

    @property
    def generating_points(self) -> Array:
        """The (n, 3, 2) points at which each disc touches the outline or a hole."""
        return self.boundary[self.generating_indices]

    @cached_property
    def degrees(self) -> Array:
        """The (n,) number of edges at each point, which is at most 3."""
        return np.bincount(self.edges.ravel(), minlength=len(self.points))

    @property
    def endpoints(self) -> Points:
        """The points with at most one edge."""
        return self.points[self.degrees <= 1]

    @property
    def junctions(self) -> Points:
        """The points with three edges."""
        return self.points[self.degrees >= 3]

    @property
    def length(self) -> float:
        """The sum of the edges' lengths, in pixels."""
        steps = self.points[self.edges[:, 0]] - self.points[self.edges[:, 1]]
        return float(np.hypot(*steps.T).sum())

    @property
    def loops(self) -> int:
        """The number of independent cycles."""
        return len(self.edges) - len(self.points) + 1

    @cached_property
    def branches(self) -> list[Array]:
        """The paths between endpoints and junctions, as indices into `points`. A loop ends at its start."""
        indices, bounds = self.traverse_branches()
        return [indices[start:stop] for start, stop in pairwise(bounds.tolist())]

    def traverse_branches(self) -> tuple[Array, Array]:
        """Return the concatenated `branches`, and the (branch_count + 1,) offsets that delimit them."""
        return _trace_branches(self.edges, self.degrees)

    def extract_subgraph(self, is_retained: Mask) -> Skeleton:
        """Return the subgraph that an (n,) mask of points induces. The points must be connected."""
        new_indices = is_retained.cumsum() - 1
        is_edge_retained = is_retained[self.edges[:, 0]] & is_retained[self.edges[:, 1]]
        return Skeleton(
            points=self.points.compress(is_retained, axis=0),
            radii=self.radii[is_retained],
            boundary=self.boundary,
            generating_indices=self.generating_indices.compress(is_retained, axis=0),
            edges=new_indices.take(self.edges.compress(is_edge_retained, axis=0)),
        )


@kernel
def _trace_branches(edges: Array, degrees: Array) -> tuple[Array, Array]:
    """Split a graph into paths. No degree may exceed 3, which holds since a triangle has three sides."""
    edge_count = len(edges)
    incident_edges = np.empty((len(degrees), 3), np.int64)
    incident_counts = np.zeros(len(degrees), np.int64)
    for edge in range(edge_count):
        for point in (edges[edge, 0], edges[edge, 1]):
            incident_edges[point, incident_counts[point]] = edge
            incident_counts[point] += 1

    indices = np.empty(2 * edge_count, np.int64)
    bounds = np.zeros(edge_count + 1, np.int64)
    is_visited = np.zeros(edge_count)
    position = branch_count = 0
    # Only a cycle without a junction is left for the second pass, which starts at a point of degree 2.
    for is_cycle_pass in (False, True):
        for start in range(len(degrees)):
            for slot in range(degrees[start]):
                point = start
                edge = incident_edges[start, slot]
                if is_visited[edge] or (degrees[start] == 2) != is_cycle_pass:
                    continue
                indices[position] = start
                while not is_visited[edge]:
                    is_visited[edge] = 1
                    point = edges[edge, 0] + edges[edge, 1] - point
                    position += 1
                    indices[position] = point
                    if degrees[point] == 2:
                        edge = incident_edges[point, 0] + incident_edges[point, 1] - edge
                position += 1
                branch_count += 1
                bounds[branch_count] = position
    return indices, bounds[: branch_count + 1]
