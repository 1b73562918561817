import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.geometry_strategies import ANGLES, SEEDS
from support.synthetic_images import make_figure_shape, make_rings_mask, trace_largest_shape

from shapescope.core.geometry.polygon import resample_ring
from shapescope.core.sources.synthetic_shapes import generate_figure


@given(SEEDS, ANGLES, st.floats(30, 400))
def test_pruning_leaves_five_endpoints_on_noisy_star(seed, angle, radius):
    ring = resample_ring(generate_figure("star")[0], 200, np.zeros(2))
    noisy_ring = ring + np.random.default_rng(seed).normal(0, 0.008, ring.shape)
    shape = trace_largest_shape(make_rings_mask([noisy_ring], radius, angle))
    assert len(shape.skeleton.endpoints) == 5


def test_pruning_reduces_annulus_to_one_loop():
    skeleton = make_figure_shape("ring").skeleton
    assert skeleton.loops == 1
    assert len(skeleton.endpoints) == 0
    assert len(skeleton.branches) == 1


def test_pruning_reduces_disc_to_its_centre():
    disc = make_figure_shape("circle")
    assert disc.skeleton.points == pytest.approx(disc.centroid[None], abs=0.5)


@pytest.mark.parametrize(
    "mask", [np.ones((1, 80), bool), np.eye(80, dtype=bool)], ids=["horizontal", "diagonal"]
)
def test_pruning_retains_full_length_of_one_pixel_line(mask):
    first, last = trace_largest_shape(mask).skeleton.endpoints
    assert abs(first[0] - last[0]) > 76
