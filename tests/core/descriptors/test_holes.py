import pytest
from support.synthetic_images import make_figure_shape

from shapescope.core.descriptors.holes import compute_hole_measures


def test_hole_measures_are_zero_without_holes():
    assert not compute_hole_measures(make_figure_shape("circle")).any()


def test_first_hole_measure_is_area_fraction():
    assert compute_hole_measures(make_figure_shape("ring"))[0] == pytest.approx(0.55**2, abs=0.01)
