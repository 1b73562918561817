from dataclasses import replace

import numpy as np
import pytest
from support.synthetic_images import trace_largest_shape

from shapescope.core.descriptors.bag_of_fragments import BagOfFragments, compute_aligned_positions
from shapescope.core.descriptors.fragments import find_fragments


@pytest.fixture(scope="module")
def rotated_blob(blob_mask):
    """Rotate the blob by 180°, which leaves its principal axis unchanged."""
    return trace_largest_shape(blob_mask[::-1, ::-1])


def test_bag_is_maximum_code_in_21_regions(blob, bscp_options, codebook):
    fragments = find_fragments(blob, bscp_options)
    codes = codebook.encode(fragments.bins, 5)
    dense_codes = np.zeros((len(fragments.bins), 100))
    np.put_along_axis(dense_codes, codes.word_indices, codes.weights, axis=1)
    positions = compute_aligned_positions(blob, fragments.midpoints)
    region_maxima = []
    for grid_size in (1, 2, 4):
        cells = (positions * grid_size).astype(int)
        for row, column in np.ndindex(grid_size, grid_size):
            is_inside = (cells == (column, row)).all(axis=1)
            region_maxima.append(dense_codes[is_inside].max(axis=0, initial=0))
    expected = np.concatenate(region_maxima)
    bag = BagOfFragments(replace(bscp_options, sum_flips=False), codebook)
    assert bag(blob) == pytest.approx(expected / np.linalg.norm(expected), abs=1e-6)


def test_bag_with_sum_flips_is_invariant_to_half_turn(blob, rotated_blob, bscp_options, codebook):
    bag = BagOfFragments(bscp_options, codebook)
    assert bag(blob) @ bag(rotated_blob) > 0.99


def test_bag_without_sum_flips_depends_on_half_turn(blob, rotated_blob, bscp_options, codebook):
    bag = BagOfFragments(replace(bscp_options, sum_flips=False), codebook)
    assert bag(blob) @ bag(rotated_blob) < 0.8
