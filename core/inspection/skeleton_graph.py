"""The skeletons of one image as a graph of nodes and branches, for a table or for GraphML."""

import io
import math
from dataclasses import dataclass, field
from typing import NamedTuple

from shapescope.core.geometry.skeleton import Skeleton
from shapescope.core.inspection.geometry import BRANCH_KINDS, PrunedSkeleton
from shapescope.core.utils.array_types import Points

DECIMALS = 3  # of every value in pixels


class NodeRecord(NamedTuple):
    """An endpoint, a junction, or the start of a loop that has neither. Values are in image pixels."""

    skeleton_id: int
    x: float
    y: float
    radius: float
    degree: int


class BranchRecord(NamedTuple):
    """One branch, in image pixels. The fields up to `euclidean_distance` are those of `skan.summarize`.

    As there, axis 0 is the row (y) and axis 1 the column (x), and `branch_type` is 0 from end to end, 1 from
    an end to a junction, 2 between junctions and 3 for a loop.
    """

    skeleton_id: int
    node_id_src: int
    node_id_dst: int
    branch_distance: float
    branch_type: int
    image_coord_src_0: int
    image_coord_src_1: int
    image_coord_dst_0: int
    image_coord_dst_1: int
    coord_src_0: float
    coord_src_1: float
    coord_dst_0: float
    coord_dst_1: float
    euclidean_distance: float
    branch_id: int
    mean_radius: float
    min_radius: float
    max_radius: float


BRANCH_TABLE_COLUMNS = ("source", "frame", *BranchRecord._fields)


@dataclass
class SkeletonGraph:
    """An undirected multigraph, with one connected component for each skeleton.

    Attributes
    ----------
    nodes : list of NodeRecord
        Indexed by `node_id_src` and `node_id_dst`.
    branches : list of BranchRecord
        Indexed by `branch_id`.
    paths : list of ndarray of shape (n, 2)
        The x, y along each branch, from its source node to its destination node.
    """

    nodes: list[NodeRecord] = field(default_factory=list)
    branches: list[BranchRecord] = field(default_factory=list)
    paths: list[Points] = field(default_factory=list)

    def add_skeleton(self, pruned: PrunedSkeleton, skeleton_id: int) -> None:
        """Append the nodes and branches of `pruned`. A single point gives one node and no branch."""
        skeleton = pruned.skeleton
        node_ids = self._add_nodes(skeleton, skeleton_id)
        for indices, length, mean_radius, kind in zip(skeleton.branches, *pruned.branches, strict=True):
            path = skeleton.points[indices]
            radii = skeleton.radii[indices]
            coordinates = path[[0, -1], ::-1].ravel().tolist()
            values = (
                skeleton_id,
                node_ids[indices[0]],
                node_ids[indices[-1]],
                _round_value(length),
                BRANCH_KINDS.index(kind),
                *map(round, coordinates),
                *map(_round_value, coordinates),
                _round_value(math.dist(path[0], path[-1])),
                len(self.branches),
                *map(_round_value, (mean_radius, radii.min(), radii.max())),
            )
            self.branches.append(BranchRecord._make(values))
            self.paths.append(path)

    def encode_graphml(self, **graph_attributes: str | int) -> bytes:
        """Return GraphML with typed attributes. Text in `graph_attributes` must be printable."""
        import networkx

        graph = networkx.MultiGraph(**graph_attributes)
        graph.add_nodes_from((node_id, node._asdict()) for node_id, node in enumerate(self.nodes))
        for branch, path in zip(self.branches, self.paths, strict=True):
            path_text = " ".join(f"{x},{y}" for x, y in path.round(DECIMALS).tolist())
            graph.add_edge(
                branch.node_id_src, branch.node_id_dst, branch.branch_id, **branch._asdict(), path=path_text
            )
        buffer = io.BytesIO()
        networkx.write_graphml(graph, buffer)
        return buffer.getvalue()

    def _add_nodes(self, skeleton: Skeleton, skeleton_id: int) -> dict[int, int]:
        """Append the points at which branches end, and return the node id for each one's point index."""
        point_indices = sorted({int(branch[end]) for branch in skeleton.branches for end in (0, -1)}) or [0]
        node_ids = {}
        for index in point_indices:
            node_ids[index] = len(self.nodes)
            x, y, radius = map(_round_value, (*skeleton.points[index], skeleton.radii[index]))
            self.nodes.append(NodeRecord(skeleton_id, x, y, radius, int(skeleton.degrees[index])))
        return node_ids


def _round_value(value: float) -> float:
    return round(float(value), DECIMALS)
