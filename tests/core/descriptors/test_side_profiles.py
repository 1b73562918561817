import numpy as np
import pytest
from support.reference_implementations import scan_sides_reference
from support.synthetic_images import make_blob_mask, make_figure_shape, trace_largest_shape

from shapescope.core.descriptors.side_profiles import SideProfileDescriptor, scan_sides


@pytest.mark.parametrize("seed", range(3))
def test_scan_sides_matches_profiles_of_rotated_image(seed):
    mask = make_blob_mask(seed, 150)
    profiles = scan_sides(trace_largest_shape(mask).outline @ (1, 1j), 24, 100, 0.0)
    errors = np.abs(profiles - scan_sides_reference(mask, 24, 100))
    # A profile is discontinuous where a row is tangent to a lobe, so a few errors may be large.
    assert np.median(errors) < 0.6
    assert np.percentile(errors, 97) < 3


@pytest.mark.parametrize(("rotation_count", "row_count"), [(1, 10), (5, 33), (360, 1000)])
def test_side_profile_descriptor_separates_shapes_at_any_resolution(rotation_count, row_count):
    descriptor = SideProfileDescriptor(rotation_count, row_count)
    difference = descriptor(make_figure_shape("star")) - descriptor(make_figure_shape("square"))
    assert np.linalg.norm(difference) > 0.1
