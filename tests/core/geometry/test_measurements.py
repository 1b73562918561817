"""`Shape.measure` and `Shape.rectified`, against exact figures and scikit-image."""

import math
from dataclasses import replace

import numpy as np
import pytest
from skimage.measure import perimeter_crofton, regionprops
from support.mat_scenes import compute_view, make_part, make_polygon, make_rectangle, project_points
from support.synthetic_images import make_figure_mask

from shapescope.core import Sample, ShapescopeError
from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.polygon import rasterise_rings
from shapescope.core.geometry.scale import ManualScale, Scale


def trace_rings(rings, angle=0.0):
    return trace_shapes(rasterise_rings(make_part(rings, (150.3, 149.6), angle).rings, (0, 0, 300, 300)))[0]


def test_disc_has_exact_measurements():
    disc = trace_rings([make_polygon(60)]).measure()
    assert (disc.length, disc.width) == pytest.approx((120, 120), rel=0.005)
    assert (disc.area, disc.equivalent_diameter) == pytest.approx((math.pi * 60**2, 120), rel=0.002)
    assert disc.perimeter == pytest.approx(math.pi * 120, rel=0.005)
    assert (disc.circularity, disc.solidity) == pytest.approx((1, 1), abs=0.01)
    assert (disc.hole_diameters, disc.skeleton_length, disc.unit) == ((), 0, "px")


@pytest.mark.parametrize("degrees", [0, 3, 30, 45, 110])
def test_rotated_rectangle_has_exact_measurements(degrees):
    rectangle = trace_rings([make_rectangle(200, 80)], math.radians(degrees)).measure()
    assert (rectangle.length, rectangle.width) == pytest.approx((200, 80), abs=0.9)
    assert (rectangle.area, rectangle.perimeter) == pytest.approx((16_000, 560), rel=0.01)
    assert rectangle.circularity == pytest.approx(4 * math.pi * 16_000 / 560**2, rel=0.02)
    assert rectangle.skeleton_length == pytest.approx(120 + 4 * 40 * math.sqrt(2), rel=0.03)


def test_ring_has_exact_measurements():
    ring = trace_rings([make_polygon(80), make_polygon(40)]).measure()
    assert ring.hole_diameters == pytest.approx((80,), rel=0.005)
    assert (ring.area, ring.solidity) == pytest.approx((math.pi * (80**2 - 40**2), 0.75), rel=0.01)
    assert (ring.perimeter, ring.skeleton_length) == pytest.approx((math.pi * 160, math.pi * 120), rel=0.01)


@pytest.mark.parametrize("name", ["star", "heart"])
def test_measurements_agree_with_scikit_image(name):
    mask = make_figure_mask(name, 120, 0.4)
    measurements = trace_shapes(mask)[0].measure(0.25)
    (expected,) = regionprops(mask.astype(int), spacing=0.25)
    assert measurements.area == pytest.approx(expected.area)
    assert measurements.equivalent_diameter == pytest.approx(expected.equivalent_diameter_area)
    assert measurements.solidity == pytest.approx(expected.solidity, abs=0.01)
    assert measurements.perimeter == pytest.approx(0.25 * perimeter_crofton(mask), rel=0.02)


@pytest.mark.parametrize("scale", [1e-6, 0.5, 1e6])
def test_scale_multiplies_lengths_and_areas(scale):
    shape = trace_rings([make_rectangle(200, 80), make_polygon(20)], 0.5)
    pixels, millimetres = shape.measure(), shape.measure(scale)
    assert millimetres.unit == "mm"
    assert millimetres.length / scale == pytest.approx(pixels.length, rel=1e-4)
    assert millimetres.hole_diameters[0] / scale == pytest.approx(pixels.hole_diameters[0])
    assert millimetres.area / scale**2 == pytest.approx(pixels.area)
    assert millimetres.solidity == pixels.solidity


@pytest.mark.parametrize("size", [(1, 1), (1, 9)])
def test_tiny_shape_is_measured(size):
    measurements = trace_shapes(np.ones(size, bool))[0].measure()
    assert measurements.area == size[1]
    assert 0 < measurements.width <= measurements.length <= size[1]


@pytest.mark.parametrize("scale", [0, -1, math.nan, math.inf, "2"])
def test_invalid_scale_is_refused(scale):
    with pytest.raises(ShapescopeError, match="millimetres per pixel"):
        trace_rings([make_polygon(10)]).measure(scale)


@pytest.mark.parametrize("resolution", [(640, 360), (360, 640), (480, 360)])
def test_manual_scale_follows_shorter_side(resolution):
    assert ManualScale(0.2, (1280, 720)).convert_to_resolution(resolution) == ManualScale(0.4, resolution)


@pytest.mark.parametrize("mirror", [1, -1])
def test_rectified_shape_loses_perspective_but_keeps_pose(mirror):
    view = compute_view((900, 900), 3, tilt=45, rotation=0) @ [
        [mirror, 0, 96 - 96 * mirror],
        [0, 1, 0],
        [0, 0, 1],
    ]
    outline = project_points(make_rectangle(30, 60) + np.array((96, 131)), view)
    (traced,) = trace_shapes(rasterise_rings([outline], (0, 0, 900, 900)))
    shape = replace(traced, scale=Scale(np.linalg.inv(view)))
    assert (shape.measure().length, shape.measure().width) == pytest.approx((60, 30), rel=0.02)
    assert shape.rectified.angle == pytest.approx(90, abs=1)
    assert shape.rectified.moments.area == pytest.approx(shape.area, rel=0.03)
    assert shape.rectified.area * shape.mm_per_pixel**2 == pytest.approx(1800, rel=0.02)
    stored = Sample.of(shape, "plate", "a").decode_shape().measure()
    assert stored.length / stored.width == pytest.approx(2, rel=0.04)


def test_measure_without_skeleton_changes_only_its_length():
    shape = trace_shapes(np.tri(40, dtype=bool))[0]
    measurements = shape.measure(0.5, with_skeleton=False)
    assert math.isnan(measurements.skeleton_length)
    assert replace(measurements, skeleton_length=0) == replace(shape.measure(0.5), skeleton_length=0)
