"""A small BSCP configuration, shared by the tests of fragments, the codebook and the bag."""

import pytest
from support.synthetic_images import make_blob_mask, trace_largest_shape

from shapescope.core.descriptors.bag_of_fragments import fit_codebook
from shapescope.core.descriptors.options import BscpOptions


@pytest.fixture(scope="session")
def bscp_options():
    return BscpOptions(fewest_points=6, most_points=10, codebook_size=200, dimensions=40)


@pytest.fixture(scope="session")
def blob_mask():
    return make_blob_mask(3, 120)


@pytest.fixture(scope="session")
def blob(blob_mask):
    return trace_largest_shape(blob_mask)


@pytest.fixture(scope="session")
def codebook(bscp_options):
    return fit_codebook([trace_largest_shape(make_blob_mask(seed)) for seed in range(10, 30)], bscp_options)
