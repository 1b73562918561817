import numpy as np
import pytest
from hypothesis import given
from support.geometry_strategies import ANGLES, SEEDS
from support.reference_implementations import evolve_curve_reference
from support.synthetic_images import make_blob_mask, make_figure_shape, trace_largest_shape

from shapescope.core.geometry.curve_evolution import evolve_curve


@pytest.mark.parametrize(
    ("name", "vertex_count"), [("triangle", 3), ("square", 4), ("star", 10), ("cross", 12)]
)
@given(angle=ANGLES)
def test_critical_points_of_polygon_are_its_vertices(name, vertex_count, angle):
    assert len(make_figure_shape(name, 150, angle).critical_points) == vertex_count


@given(SEEDS)
def test_evolve_curve_matches_reference(seed):
    outline = trace_largest_shape(make_blob_mask(seed)).even_outline
    ring = outline + np.random.default_rng(seed).normal(0, 0.02, (512, 2))
    assert evolve_curve(ring, 0.5).tolist() == evolve_curve_reference(ring, 0.5)


def test_evolve_curve_retains_vertex_whose_triangle_contains_another():
    ring = np.array(((0, 0), (50, -4), (100, 0), (100, 60), (50, -2), (0, 60)), float)
    assert 1 not in evolve_curve_reference(ring, 1)  # the reference ignores self-intersection
    assert 1 in evolve_curve(ring, 1)
