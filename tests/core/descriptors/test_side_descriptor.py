import numpy as np
import pytest
from sklearn.kernel_approximation import AdditiveChi2Sampler
from support.synthetic_images import make_blob_mask, make_figure_shape, trace_largest_shape

from shapescope.core.descriptors.options import Norm, SideOptions
from shapescope.core.descriptors.side_descriptor import apply_kernel_map, compute_side_vectors
from shapescope.core.geometry.extrema_smoothing import smooth_by_extrema

OUTLINE = trace_largest_shape(make_blob_mask(1)).standardised_outline
STAR = make_figure_shape("star", 200).standardised_outline
RIPPLED_STAR = STAR * (1 + 0.005 * (-1) ** np.arange(512))


def compute_perimeter(outline):
    return np.abs(outline - np.roll(outline, 1)).sum()


def test_side_vectors_keep_aspect_ratio_at_v_rows():
    triangle = np.array((0, 3 + 1j, 1j))  # a vertical left edge, and a hypotenuse from the top left corner
    options = SideOptions(sides=4, norm=Norm.NONE, kernel_order=0)
    left_profile, _, right_profile, _ = compute_side_vectors(triangle, options).reshape(4, 100)
    assert left_profile == pytest.approx(0, abs=1e-4)
    assert right_profile == pytest.approx(3 * (np.arange(100) + 0.5), abs=1e-3)


@pytest.mark.parametrize(("norm", "power"), [(Norm.L1, 1), (Norm.L2, 2)])
def test_side_vectors_are_normalised_at_every_rotation(norm, power):
    vectors = compute_side_vectors(OUTLINE, SideOptions(norm=norm, kernel_order=0), 96)
    assert vectors.shape == (96, 2400)
    assert np.linalg.norm(vectors, power, axis=1) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("rotation_count", [4, 96])
def test_side_vectors_match_those_of_rotated_outlines(rotation_count):
    options = SideOptions(kernel_order=0)
    rotations = np.exp(2j * np.pi * np.arange(rotation_count) / rotation_count)
    expected = [compute_side_vectors(OUTLINE * rotation, options)[0] for rotation in rotations]
    assert np.abs(compute_side_vectors(OUTLINE, options, rotation_count) - expected).max() < 1e-5


@pytest.mark.parametrize("order", [1, 2])
def test_kernel_map_matches_scikit_learn(order):
    values = np.random.default_rng(0).random((3, 20)).round(1)
    expected = AdditiveChi2Sampler(sample_steps=order + 1).fit_transform(values)
    assert apply_kernel_map(values, order) == pytest.approx(expected)


def test_smoothing_removes_ripples():
    expected_perimeter = pytest.approx(compute_perimeter(STAR), rel=0.015)
    assert compute_perimeter(RIPPLED_STAR) != expected_perimeter
    assert compute_perimeter(smooth_by_extrema(RIPPLED_STAR)) == expected_perimeter


def test_smoothing_keeps_corners():
    assert np.abs(smooth_by_extrema(RIPPLED_STAR)).max() == pytest.approx(np.abs(STAR).max(), rel=0.01)
