import numpy as np
import pytest
from support.reference_implementations import pool_features_reference
from support.synthetic_images import make_blob_mask, trace_largest_shape

from shapescope.core.descriptors.polar_histogram import (
    ADJACENT_SECTOR_WEIGHT,
    COARSE_BINS,
    ROOT_EPSILON,
    PolarHistogramDescriptor,
    compute_polar_histogram,
    generate_polar_weights,
)


def test_polar_descriptor_matches_pooling_one_view_per_sector():
    shape = trace_largest_shape(make_blob_mask(2))
    histogram = compute_polar_histogram(shape.standardised_outline, COARSE_BINS)
    adjacent_sums = np.roll(histogram, 1, axis=0) + np.roll(histogram, -1, axis=0)
    roots = np.sqrt(histogram + ADJACENT_SECTOR_WEIGHT * adjacent_sums + ROOT_EPSILON)
    sectors = np.arange(16)[:, None]
    offsets = np.arange(0, 10, 2)
    ahead = roots[(sectors + offsets) % 16].reshape(16, -1)
    behind = roots[sectors - offsets][..., ::-1].reshape(16, -1)
    expected = pool_features_reference(ahead + behind, ahead - behind, generate_polar_weights())
    assert PolarHistogramDescriptor()(shape) == pytest.approx(expected, abs=1e-4)
