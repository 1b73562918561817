"""Invariance of the pooled descriptors to scale, rotation and mirroring, on a fixed set of cases."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from support.synthetic_images import make_blob_mask, trace_largest_shape

from shapescope.core.descriptors.polar_histogram import PolarHistogramDescriptor
from shapescope.core.descriptors.side_profiles import SideProfileDescriptor
from shapescope.core.descriptors.turning import TurningDescriptor
from shapescope.core.geometry.augmentation import make_rotation_matrix

DESCRIPTORS = {
    "sides": SideProfileDescriptor(24, 100),
    "turning": TurningDescriptor(),
    "layout": PolarHistogramDescriptor(),
}
ORIGINAL_RADIUS = 140  # pixels
RANDOM_CASE_COUNT = 60


class Case(NamedTuple):
    seed: int
    radius: float
    angle: float
    is_mirrored: bool


def generate_cases():
    cases = [
        Case(seed=0, radius=70, angle=0, is_mirrored=False),
        Case(seed=1, radius=280, angle=math.pi / 2, is_mirrored=True),
        Case(seed=260, radius=70, angle=1, is_mirrored=False),  # unusually much rasterisation noise
    ]
    rng = np.random.default_rng(0)
    for seed in range(2, 2 + RANDOM_CASE_COUNT):
        cases.append(Case(seed, rng.uniform(70, 280), rng.uniform(0, 2 * math.pi), is_mirrored=seed % 2 == 0))
    return cases


CASES = generate_cases()


def transform_outline(shape, case):
    outline = shape.outline @ make_rotation_matrix(case.angle).T * case.radius / ORIGINAL_RADIUS
    if case.is_mirrored:
        outline = outline[::-1] * (-1, 1)
    return replace(shape, outline=outline)


def rasterise_case(case):
    mask = make_blob_mask(case.seed, case.radius, case.angle)
    return trace_largest_shape(np.fliplr(mask) if case.is_mirrored else mask)


def compute_relative_errors(descriptor, originals, copies):
    """Return each copy's distance from its original, in units of the median distance between originals."""
    original_vectors = np.array([descriptor(shape) for shape in originals])
    copy_vectors = np.array([descriptor(shape) for shape in copies])
    return np.linalg.norm(copy_vectors - original_vectors, axis=1) / np.median(pdist(original_vectors))


@pytest.fixture(scope="module")
def originals():
    return [trace_largest_shape(make_blob_mask(case.seed, ORIGINAL_RADIUS)) for case in CASES]


@pytest.fixture(scope="module")
def rasterised_copies():
    return [rasterise_case(case) for case in CASES]


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_descriptor_is_invariant_to_transformed_outline(originals, name):
    copies = [transform_outline(shape, case) for shape, case in zip(originals, CASES, strict=True)]
    np.testing.assert_array_less(compute_relative_errors(DESCRIPTORS[name], originals, copies), 1e-3)


# The smallest scales of "turning" resolve the pixel staircase, which gives it an error of about 0.3.
@pytest.mark.parametrize(("name", "max_error"), [("sides", 0.2), ("turning", 0.5), ("layout", 0.2)])
def test_descriptor_is_stable_under_transformed_mask(originals, rasterised_copies, name, max_error):
    errors = compute_relative_errors(DESCRIPTORS[name], originals, rasterised_copies)
    np.testing.assert_array_less(errors, max_error)
