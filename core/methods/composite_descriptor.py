"""The composite vector that `fast` and `best` share: several descriptors, weighted and concatenated."""

from functools import cache

import numpy as np

from shapescope.core.descriptors.registry import (
    get_side_profile_descriptor,
    get_turning_descriptor,
    select_descriptors,
)
from shapescope.core.descriptors.spec import DescriptorRole, ObjectCrop
from shapescope.core.methods.feature_table import FeatureExtractor
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array

COMPOSITE_NAME = "pooled"  # in features, and in the names of stored arrays


class CompositeDescriptor:
    """The registry's `COMPOSITE` and `EXTRA` descriptors that `settings` enables, as one vector.

    Attributes
    ----------
    slices : dict of slice
        The entries of each part, by the descriptor's name.
    weights : dict of float
        The factor on each part.
    size : int
    extractor : FeatureExtractor
        This descriptor as a column of a feature table.
    sides, turning
        The instances behind the parts of those names, for inspection.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._parts = select_descriptors(settings, DescriptorRole.COMPOSITE, DescriptorRole.EXTRA)
        self.slices: dict[str, slice] = {}
        self.size = 0
        for part in self._parts:
            self.slices[part.name] = slice(self.size, self.size + part.size)
            self.size += part.size
        self._entry_weights = np.concatenate(
            [np.full(part.size, part.weight, np.float32) for part in self._parts]
        )
        self.weights = {part.name: part.weight for part in self._parts}
        self.extractor = FeatureExtractor(
            self,
            is_augmented=True,
            is_size_sensitive=settings.sized,
            is_drawn=settings.fill_outlines,
        )
        self.sides = get_side_profile_descriptor(settings.sides, settings.rows)
        self.turning = get_turning_descriptor()

    def __call__(self, crop: ObjectCrop) -> Array:
        """Return the (size,) float32 vector of one object."""
        vectors = [part.compute(crop, self._settings) for part in self._parts]
        return np.concatenate(vectors) * self._entry_weights

    def split_parts(self, values: Array) -> dict[str, Array]:
        """Split (..., size) values along the last axis, by the name of each part."""
        return {name: values[..., entries] for name, entries in self.slices.items()}


@cache
def get_composite_descriptor(settings: Settings) -> CompositeDescriptor:
    """Return the instance that all models with these settings share."""
    return CompositeDescriptor(settings)
