"""The general negatives, against which every model that a user trains is calibrated."""

from functools import cache, lru_cache

import numpy as np

from shapescope.core.classifiers.novelty import subsample_features
from shapescope.core.descriptors.spec import ObjectCrop
from shapescope.core.geometry.random_shapes import generate_random_shape
from shapescope.core.geometry.shape import Shape
from shapescope.core.methods.composite_descriptor import get_composite_descriptor
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array

NEGATIVE_COUNT = 128


@lru_cache(8)
def compute_negative_exemplars(settings: Settings) -> Array:
    """Return the (NEGATIVE_COUNT, subsampled_size) composite vectors of generated shapes."""
    composite = get_composite_descriptor(settings)
    vectors = np.array([composite(ObjectCrop(shape)) for shape in _generate_negatives()])
    return subsample_features(vectors).copy()


@cache
def _generate_negatives() -> list[Shape]:
    rng = np.random.default_rng(0)
    return [generate_random_shape(rng) for _ in range(NEGATIVE_COUNT)]
