"""The masked crop, and the colour and texture descriptors that read it."""

import cv2
import numpy as np
import pytest
from PIL import Image
from support.coloured_objects import COLOURS, render_object

from shapescope.core import ShapescopeError, read_image
from shapescope.core.descriptors import texture
from shapescope.core.descriptors.colour import compute_colour_histogram
from shapescope.core.descriptors.pixel_crop import MAX_CROP_SIDE, crop_pixels
from shapescope.core.descriptors.texture import compute_texture_features
from shapescope.core.descriptors.visual_words import VisualVocabulary
from shapescope.core.detection.detector import find_shapes
from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.settings import Settings

LEMON = COLOURS["lemon"]


@pytest.mark.parametrize("radius", [12, 70, 300])
def test_crop_is_bounded_and_ignores_background(radius):
    crops = [crop_pixels(*render_object(LEMON, background=level, radius=radius)) for level in (20, 240)]
    assert np.array_equal(*crops)
    assert max(crops[0].shape[:2]) <= MAX_CROP_SIDE


def test_mask_has_no_crop():
    shape, image = render_object(LEMON)
    mask = image[..., 2] < 100
    for mask_image in (mask, mask * np.uint8(255), ~mask * np.uint8(250)):
        assert crop_pixels(shape, mask_image) is None


def test_crop_rejects_image_without_box():
    with pytest.raises(ShapescopeError, match="does not contain the box"):
        crop_pixels(render_object(LEMON)[0], np.zeros((20, 20), np.uint8))


def test_cutout_keeps_its_colours(tmp_path):
    _, image = render_object(LEMON)
    Image.fromarray(np.dstack((image, (image[..., 2] < 100) * np.uint8(255)))).save(tmp_path / "a.png")
    cutout = read_image(tmp_path / "a.png")
    _, (shape,) = find_shapes(cutout, Settings(appearance=True))
    assert cutout.dtype == bool
    assert shape.pixels[shape.pixels[..., 3] > 0, :3].mean(axis=0) == pytest.approx(LEMON, abs=1)


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (3, 3), (700, 2)])
def test_descriptors_are_finite_for_degenerate_shapes(size):
    mask = np.pad(np.ones(size, bool), 3)
    pixels = crop_pixels(trace_shapes(mask, min_area=1)[0], np.full(mask.shape, 90, np.uint8))
    for compute in (compute_colour_histogram, compute_texture_features, VisualVocabulary.fit([]).compute_bag):
        assert np.isfinite(compute(pixels)).all()


def test_texture_depends_on_pattern_more_than_on_pose_size_and_exposure():
    striped = crop_pixels(*render_object(LEMON, stripe_contrast=0.5))
    larger = crop_pixels(*render_object(LEMON, stripe_contrast=0.5, radius=90))
    plain = crop_pixels(*render_object(LEMON))
    *variant_distances, plain_distance = (
        np.linalg.norm(compute_texture_features(pixels) - compute_texture_features(striped))
        for pixels in (np.rot90(striped).copy(), larger, cv2.multiply(striped, (0.7, 0.7, 0.7, 1)), plain)
    )
    assert max(variant_distances) < plain_distance / 3


def test_level_accumulation_matches_tent_filter():
    pixels = crop_pixels(*render_object(LEMON, stripe_contrast=0.5))

    def make_weights(source_length, length):
        positions = (np.arange(source_length) + 0.5) * length / source_length + texture.MARGIN - 0.5
        return np.maximum(1 - abs(np.arange(length + 2 * texture.MARGIN)[:, None] - positions), 0)

    levels = pixels[..., :3] @ (0.3, 0.59, 0.11)
    sums, squares = texture._accumulate_levels(pixels, 20, 17)
    for actual, values in ((sums[..., 0], levels), (sums[..., 1], pixels[..., 3] > 0), (squares, levels**2)):
        expected = make_weights(pixels.shape[0], 17) @ values @ make_weights(pixels.shape[1], 20).T
        assert actual == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_pooling_matches_matrix_product():
    measures = np.random.default_rng(0).standard_normal((30, texture.MEASURE_COUNT), np.float32)
    directions, thresholds = texture._draw_weights()
    expected = np.sqrt(np.maximum(measures @ directions - thresholds, 0).mean(axis=0) / len(thresholds))
    assert texture._pool_responses(measures, directions, thresholds) == pytest.approx(expected, abs=1e-5)


def test_derivative_measures_match_those_of_a_quadratic():
    y, x = np.mgrid[-1:2, -1:2]
    levels = 50 + 3 * x + 4 * y + 3 * x * x + 4 * x * y  # a gradient of 5; Hessian eigenvalues 10 apart
    sums = np.dstack((2 * levels, np.full((3, 3), 2))).astype(np.float32)
    expected = 3 * np.hypot((0.5, 1), texture.MIN_CONTRAST) ** 0.5 - 1
    assert texture._measure_derivatives(sums, 1, 1, 1.0, 0.1) == pytest.approx(expected)
