"""The shapes that are recovered from decoded pixels: tight crops, blur, transparency and large images."""

import cv2
import numpy as np
import pytest
from support.synthetic_images import make_figure_mask, make_nut_mask, render_photograph

from shapescope.core import Segmentation, Settings
from shapescope.core.detection.detector import find_shapes

MASK = np.pad(make_figure_mask("fish", 90, 0.4), ((0, 0), (0, 41)))
PHOTOGRAPH = render_photograph(MASK)
ROWS, COLUMNS = np.indices((200, 200))
UNIFORM_RGB = np.full((200, 200, 3), 90, np.uint8)
GRADIENT_RGB = np.dstack((ROWS, COLUMNS, ROWS)).astype(np.uint8)


def measure_shapes(image, mode="auto"):
    """Return the area and the hole count of each shape."""
    _, shapes = find_shapes(image, Settings(), Segmentation(mode))
    return [(shape.area, len(shape.holes)) for shape in shapes]


def add_alpha(rgb, is_opaque):
    return np.dstack((rgb, is_opaque * np.uint8(255)))


@pytest.mark.parametrize("name", ["circle", "heart", "house", "hexagon"])
@pytest.mark.parametrize("is_dark", [False, True])
def test_tightly_cropped_shape_is_recovered(sketches, name, is_dark):
    mask = make_figure_mask(name)
    mask = mask[np.ix_(mask.any(axis=1), mask.any(axis=0))]
    (shape,) = sketches.find_shapes((mask ^ is_dark) * np.uint8(255))
    assert shape.area == mask.sum()


@pytest.mark.parametrize("sigma", [1, 2, 4])
@pytest.mark.parametrize("mask", [MASK, make_nut_mask(70, 0.3)], ids=["fish", "nut"])
def test_blurred_edge_lies_at_half_intensity(mask, sigma):
    blurred = cv2.GaussianBlur(mask * np.uint8(255), (0, 0), sigma)
    black = np.zeros_like(blurred)
    expected = measure_shapes(blurred > 127)
    assert measure_shapes(blurred) == expected
    assert measure_shapes(~blurred) == expected
    assert measure_shapes(np.dstack((black, black, black, blurred))) == expected


@pytest.mark.parametrize("sigma", [1, 2, 4])
@pytest.mark.parametrize(("mask", "expected_hole_count"), [(MASK, 0), (make_nut_mask(70, 0.3), 1)])
def test_threshold_mode_keeps_holes_of_blurred_mask(mask, expected_hole_count, sigma):
    blurred = cv2.GaussianBlur(mask * np.uint8(255), (0, 0), sigma)
    _, hole_count = measure_shapes(~blurred, "threshold")[0]
    _, sharp_hole_count = measure_shapes(mask)[0]
    assert hole_count == expected_hole_count
    assert sharp_hole_count == expected_hole_count


@pytest.mark.parametrize("sigma", [0.5, 1.5])
def test_faint_object_beside_black_one_is_not_treated_as_blur(sigma):
    image = np.full((200, 300), 255, np.uint8)
    image[40:160, 30:150] = 0
    image[40:160, 220:232] = 170
    assert len(measure_shapes(cv2.GaussianBlur(image, (0, 0), sigma))) == 2


@pytest.mark.parametrize(
    ("rgb", "is_opaque"),
    [
        pytest.param(GRADIENT_RGB, (COLUMNS < 60) | (ROWS > 140), id="corner"),
        pytest.param(GRADIENT_RGB, np.pad(np.ones((196, 196), bool), 2), id="square"),
        pytest.param(UNIFORM_RGB, np.hypot(ROWS - 99.5, COLUMNS - 99.5) < 130, id="rounded"),
    ],
)
def test_cutout_is_its_opaque_part(rgb, is_opaque):
    assert measure_shapes(add_alpha(rgb, is_opaque)) == [(is_opaque.sum(), 0)]


def test_transparent_corners_are_ignored():
    is_opaque = np.ones_like(MASK)
    is_opaque[:6, :6] = False
    is_opaque[-6:, -6:] = False
    assert measure_shapes(add_alpha(PHOTOGRAPH, is_opaque)) == measure_shapes(PHOTOGRAPH)


def test_stencil_is_its_transparent_part():
    assert measure_shapes(add_alpha(np.zeros_like(PHOTOGRAPH), ~MASK)) == measure_shapes(MASK)


def test_small_object_is_found_in_48_megapixels(sketches):
    image = np.full((6000, 8000, 3), 205, np.uint8)
    image += np.tile(np.random.default_rng(0).integers(0, 7, (500, 500, 3), np.uint8), (12, 16, 1))
    image += np.linspace(0, 25, 8000).astype(np.uint8)[:, None]
    nut_mask = make_nut_mask(30, 0.3)
    image[4000:4080, 2000:2080][nut_mask] = 60
    (shape,) = sketches.find_shapes(image)
    assert shape.area == pytest.approx(nut_mask.sum(), rel=0.08)
    assert len(shape.holes) == 1
