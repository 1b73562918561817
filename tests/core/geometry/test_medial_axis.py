from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from scipy.sparse import coo_array, csgraph
from scipy.spatial.distance import cdist
from support.geometry_strategies import SEEDS, SMALL_MASKS
from support.synthetic_images import make_blob_mask, trace_largest_shape

from shapescope.core.geometry.outline import trace_shapes


def count_components(skeleton):
    point_count = len(skeleton.points)
    adjacency = coo_array(
        (np.ones(len(skeleton.edges)), tuple(skeleton.edges.T)), shape=(point_count, point_count)
    )
    return csgraph.connected_components(adjacency, directed=False)[0]


@given(SMALL_MASKS)
def test_skeleton_graph_matches_topology_of_small_mask(mask):
    for shape in trace_shapes(mask, min_area=1):
        skeleton = shape.skeleton
        assert count_components(skeleton) == 1
        assert skeleton.loops == len(shape.holes)
        branch_edges = [edge for branch in skeleton.branches for edge in pairwise(branch)]
        assert sorted(map(sorted, branch_edges)) == sorted(map(sorted, skeleton.edges))


@given(SEEDS)
def test_skeleton_is_connected_graph_of_maximal_discs(seed):
    shape = trace_largest_shape(make_blob_mask(seed))
    skeleton = shape.skeleton
    assert count_components(skeleton) == 1
    outline_distances = cdist(skeleton.points, shape.outline).min(axis=1)
    assert outline_distances == pytest.approx(skeleton.radii, abs=0.6)
    generating_distances = np.linalg.norm(skeleton.generating_points - skeleton.points[:, None], axis=2)
    assert generating_distances == pytest.approx(np.tile(skeleton.radii[:, None], 3), abs=0.01)


@given(SEEDS)
def test_skeleton_is_deterministic(seed):
    mask = make_blob_mask(seed)
    first = trace_largest_shape(mask).skeleton
    second = trace_largest_shape(mask).skeleton
    assert np.array_equal(first.points, second.points)


@pytest.mark.parametrize(
    "mask",
    [np.random.default_rng(0).random((240, 320)) < 0.55, np.indices((240, 320)).sum(0) % 2 == 0],
    ids=["noise", "checkerboard"],
)
def test_skeleton_of_dense_pattern_is_connected(mask):
    assert count_components(trace_largest_shape(mask).skeleton) == 1
