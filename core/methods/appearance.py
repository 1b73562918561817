"""The colour and texture descriptors as `fast` and `best` use them, and their part in novelty detection."""

from collections.abc import Mapping
from functools import cache, partial

import numpy as np

from shapescope.core.classifiers.novelty import EXEMPLARS_PER_CLASS
from shapescope.core.classifiers.prototypes import compute_prototypes
from shapescope.core.descriptors.registry import select_descriptors
from shapescope.core.descriptors.spec import DescriptorRole, DescriptorSpec
from shapescope.core.methods.feature_table import Extractors, FeatureExtractor
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array


@cache
def select_appearance_specs(settings: Settings) -> list[DescriptorSpec]:
    """Return the appearance descriptors, or none without the setting `appearance`."""
    return select_descriptors(settings, DescriptorRole.APPEARANCE)


def create_appearance_extractors(settings: Settings) -> Extractors:
    """Return a column for each appearance descriptor."""
    return {
        spec.name: FeatureExtractor(
            partial(spec.compute_vector, options=settings), is_augmented=True, needs_pixels=True
        )
        for spec in select_appearance_specs(settings)
    }


def build_appearance_vectors(features: Mapping[str, Array], settings: Settings) -> Array:
    """Weight and concatenate the (..., size) appearance features. `settings.appearance` must be on."""
    parts = [spec.lda_weight * features[spec.name] for spec in select_appearance_specs(settings)]
    return np.concatenate(parts, axis=-1)


def fit_appearance_exemplars(vectors: Array, labels: Array) -> Array:
    """Cluster (sample_count, size) `vectors` into (class_count, EXEMPLARS_PER_CLASS, size) exemplars."""
    means = [compute_prototypes(vectors[labels == label], EXEMPLARS_PER_CLASS) for label in np.unique(labels)]
    return np.array([np.resize(rows, (EXEMPLARS_PER_CLASS, vectors.shape[1])) for rows in means], np.float32)


def compute_appearance_distances(
    exemplars: Array, features: Mapping[str, Array], settings: Settings
) -> Array:
    """Return the distance to each of the (n, size) `exemplars`, less what a change of lighting explains."""
    distances = np.zeros(len(exemplars))
    offsets = exemplars - build_appearance_vectors(features, settings)
    for spec, part in zip(
        select_appearance_specs(settings), split_appearance(offsets, settings).values(), strict=True
    ):
        distances += np.maximum(np.sqrt(np.vecdot(part, part)) - spec.lda_weight * spec.lighting_tolerance, 0)
    return distances


def split_appearance(values: Array, settings: Settings) -> dict[str, Array]:
    """Split (..., size) values along the last axis, by the name of each appearance descriptor."""
    parts = {}
    start = 0
    for spec in select_appearance_specs(settings):
        parts[spec.name] = values[..., start : start + spec.size]
        start += spec.size
    return parts
