import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import cKDTree
from support.geometry_strategies import SEEDS
from support.synthetic_images import make_blob_mask, trace_largest_shape

from shapescope.core.geometry.simplify import simplify_paths, simplify_ring


def compute_max_distance(points, segments):
    segment_points = np.linspace(segments[:, 0], segments[:, 1], 1000).reshape(-1, 2)
    distances, _ = cKDTree(segment_points).query(points)
    return distances.max()


@given(SEEDS, st.floats(0.2, 3))
def test_simplification_gives_few_segments_within_tolerance(seed, tolerance):
    shape = trace_largest_shape(make_blob_mask(seed))
    skeleton = shape.skeleton
    outline_segments = simplify_ring(shape.outline, tolerance)
    skeleton_segments = simplify_paths(skeleton.points, *skeleton.traverse_branches(), tolerance)
    for points, segments in ((shape.outline, outline_segments), (skeleton.points, skeleton_segments)):
        assert len(segments) <= len(points) / 3 + len(skeleton.branches)
        if len(segments):  # a skeleton of one point has none
            assert compute_max_distance(points, segments) < tolerance + 0.08
