"""The invariances on which the kernels of `best` rely."""

import numpy as np
import pytest
from support.synthetic_images import make_blob_mask, trace_largest_shape

from shapescope.core.descriptors.orientation_histogram import (
    MIRROR_PERMUTATION,
    compute_orientation_histogram,
)
from shapescope.core.descriptors.polar_histogram import POLAR_PERMUTATIONS, compute_fine_polar_histogram
from shapescope.core.descriptors.similarity import InvariantRbfKernel


@pytest.fixture(scope="module")
def layout_maps():
    """Return the maps of a blob, of the same blob rotated and mirrored, and of another blob."""
    masks = (make_blob_mask(1), make_blob_mask(1, 100, 2.0)[::-1], make_blob_mask(2))
    return np.array([compute_fine_polar_histogram(trace_largest_shape(mask)) for mask in masks])


def compute_mask_upright_map(mask):
    return compute_orientation_histogram(trace_largest_shape(mask))


def test_invariant_kernel_matches_reference_implementation(layout_maps):
    def sum_gaussians(first, second):
        return np.exp(-3 * np.square(first[POLAR_PERMUTATIONS] - second).sum(axis=1)).sum()

    sums = np.array([[sum_gaussians(first, second) for second in layout_maps] for first in layout_maps])
    expected = sums / np.sqrt(np.outer(sums.diagonal(), sums.diagonal()))
    similarities = InvariantRbfKernel(POLAR_PERMUTATIONS, 3.0)(layout_maps, layout_maps)
    assert similarities == pytest.approx(expected, abs=1e-4)


def test_invariant_kernel_ignores_rotation_and_reflection(layout_maps):
    similarities = InvariantRbfKernel(POLAR_PERMUTATIONS, 3.0)(layout_maps, layout_maps)
    assert similarities[0, 1] > 0.98
    assert similarities[0, 2] < 0.9


def test_upright_map_is_permuted_by_horizontal_flip():
    mask = make_blob_mask(1)
    assert (
        compute_mask_upright_map(mask)[MIRROR_PERMUTATION] @ compute_mask_upright_map(mask[:, ::-1]) > 0.999
    )


def test_upright_map_changes_under_vertical_flip():
    mask = make_blob_mask(1)
    assert compute_mask_upright_map(mask) @ compute_mask_upright_map(mask[::-1]) < 0.95
