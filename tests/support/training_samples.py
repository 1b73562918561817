"""Samples for the tests of training and evaluation."""

from functools import cache

import numpy as np

from shapescope.core import Sample
from support.synthetic_images import make_blob_mask, make_figure_shape, make_nut_mask, trace_largest_shape

ARROW_ANGLES = {"right": 0, "down": 1.57, "left": 3.14, "up": -1.57}  # radians
NUT_RADII = {"M3": 28, "M4": 36, "M6": 52}  # pixels


def make_arrow_samples(directions, count):
    """Return `count` samples of each direction, which differ only in orientation."""
    rng = np.random.default_rng(0)
    samples = []
    for name in directions:
        for index in range(count):
            shape = make_figure_shape("arrow", 60, ARROW_ANGLES[name] + rng.normal(0, 0.1), rng)
            samples.append(Sample.of(shape, name, f"{name}{index}"))
    return samples


def make_nut_samples(count):
    """Return `count` samples of each nut, which differ only in size."""
    rng = np.random.default_rng(0)
    samples = []
    for name, radius in NUT_RADII.items():
        for index in range(count):
            mask = make_nut_mask(radius + rng.normal(0, 0.4), rng.uniform(0, 7), noise_rng=rng)
            samples.append(Sample.of(trace_largest_shape(mask), name, f"{name}{index}"))
    return samples


def make_disc_shape(radius, hole_ratio=0.0):
    distances = np.hypot(*np.ogrid[-radius - 4.3 : radius + 4, -radius - 4.1 : radius + 4])
    return trace_largest_shape((distances < radius) & (distances >= hole_ratio * radius))


def make_blob_shape(*arguments):
    return trace_largest_shape(make_blob_mask(*arguments))


@cache
def make_randomly_labelled_samples():
    """Return 40 samples whose four labels are independent of their shapes."""
    return tuple(Sample.of(make_blob_shape(seed, 40), "abcd"[seed % 4], str(seed)) for seed in range(40))
