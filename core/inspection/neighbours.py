"""The nearest neighbours of a shape in the metric of `fast`."""

from typing import NamedTuple

import numpy as np

from shapescope.core.classifiers.embedding_index import NO_SAMPLE
from shapescope.core.data.samples import Sample
from shapescope.core.geometry.shape import Shape
from shapescope.core.methods.appearance import split_appearance
from shapescope.core.methods.composite_descriptor import get_composite_descriptor
from shapescope.core.methods.protocols import require_embedder
from shapescope.core.methods.registry import Method
from shapescope.core.model.model import Model
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array

NEIGHBOUR_COUNT = 5


class Neighbour(NamedTuple):
    """A prototype near the inspected shape. In a large model it represents several samples."""

    label: str
    distance: float  # between unit embeddings, from 0 to 2
    shares: dict[str, float]  # each descriptor's fraction of the squared distance; they sum to 1
    sample: Sample | None  # the sample nearest to the prototype, if the model has it


def find_nearest_neighbours(model: Model, shape: Shape) -> list[Neighbour]:
    """Return at most `NEIGHBOUR_COUNT` prototypes, nearest first."""
    classifier = model.get_classifier(Method.FAST)
    features = classifier.compute_features(shape)
    classifier = classifier.select_classifier(features)
    embedder = require_embedder(classifier)
    embedding = embedder.compute_embedding(features)
    index = embedder.embedding_index
    neighbours = []
    for prototype, distance in zip(*index.search(embedding, NEIGHBOUR_COUNT), strict=True):
        # Half the squared distance between unit vectors is the dot product of one with their difference.
        contributions = embedder.compute_contributions(features, embedding - index.embeddings[prototype])
        parts = _split_lda_input(contributions.astype(float), classifier.settings)
        part_sums = np.array([entries.sum() + 1e-30 for entries in parts.values()])
        fractions = dict(zip(parts, (part_sums / part_sums.sum()).tolist(), strict=True))
        sample_index = index.sample_indices[prototype]
        sample = None if sample_index == NO_SAMPLE else model.samples[sample_index]
        neighbours.append(
            Neighbour(model.classes[index.labels[prototype]], float(distance), fractions, sample)
        )
    return neighbours


def _split_lda_input(values: Array, settings: Settings) -> dict[str, Array]:
    """Split a value for each entry of the LDA input of `fast` by descriptor."""
    composite = get_composite_descriptor(settings)
    return composite.split_parts(values) | split_appearance(values[composite.size :], settings)
