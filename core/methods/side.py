"""`side` and `side-svm` as published: the U×V side descriptor with KD-tree KNN, or one-against-one SVMs.

Both work on principal components. A KD-tree is ineffective in thousands of dimensions, and the rotated
copies of 700 shapes would take 1.9 GB. With the setting `appearance`, both add a bag of visual words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, override

import numpy as np

from shapescope.core.classifiers.calibration import Calibration
from shapescope.core.classifiers.neighbour_index import NeighbourIndex
from shapescope.core.classifiers.svm import count_votes, fit_one_against_one
from shapescope.core.data.samples import Sample
from shapescope.core.descriptors.side_descriptor import compute_side_vectors, mirror_outline
from shapescope.core.descriptors.spec import ObjectCrop
from shapescope.core.descriptors.visual_words import VisualVocabulary
from shapescope.core.methods.base import (
    NamedArrays,
    StandaloneClassifier,
    StandaloneTrainer,
    select_unsupervised_samples,
)
from shapescope.core.methods.feature_table import Extractors, FeatureExtractor, Features, FeatureTable
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array

MAX_PCA_VECTOR_COUNT = 2100  # rotated descriptors of all samples together
KNN_COMPONENT_COUNT = 64
TREE_DIMENSION_COUNT = 24  # the leading components, which the KD-tree indexes
CANDIDATE_COUNT = 48  # points that one query returns
SVM_COMPONENT_COUNT = 192
SVM_COST = 100.0  # the penalty C
BAG_NAME = "visual words"  # in features, and as the vocabulary's array
KNN_BAG_WEIGHT = 3.0  # against the side descriptor, whose RMS norm is 1
SVM_BAG_WEIGHT = 3.0


@dataclass(frozen=True, eq=False)
class SidePca:
    """The side descriptor, projected on its principal components."""

    settings: Settings
    centre: Array  # (size,)
    components: Array  # (size, component_count), divided by the RMS norm of the centred descriptors

    @classmethod
    def fit(
        cls, samples: Sequence[Sample], settings: Settings, rotation_count: int, max_component_count: int
    ) -> Self:
        """Fit to a random subset of the samples' rotations."""
        from sklearn.utils.extmath import randomized_svd  # takes a second, so only fitting imports it

        samples = select_unsupervised_samples(samples)
        rng = np.random.default_rng(0)
        vectors_per_sample = MAX_PCA_VECTOR_COUNT // len(samples)
        subsets = []
        for sample in samples:
            rotated = compute_side_vectors(
                sample.decode_shape().standardised_outline, settings, rotation_count
            )
            subsets.append(rotated[rng.permutation(len(rotated))[:vectors_per_sample]])
        vectors = np.concatenate(subsets)
        subsets.clear()  # the decomposition needs the memory
        centre = vectors.mean(axis=0)
        vectors -= centre
        component_count = min(max_component_count, *vectors.shape)
        _, _, components = randomized_svd(vectors, component_count, n_iter=3, random_state=0)
        rms_norm = np.sqrt(np.einsum("ij,ij", vectors, vectors) / len(vectors)) + 1e-6
        return cls(settings, centre, np.ascontiguousarray(components.T / rms_norm, np.float32))

    def create_extractor(self, rotation_count: int, *, with_mirror_image: bool) -> FeatureExtractor:
        """Create an extractor with a row for each rotation, and then for each of the mirror image."""

        def compute_vectors(crop: ObjectCrop) -> Array:
            outlines = [crop.shape.standardised_outline]
            if with_mirror_image:
                outlines.append(mirror_outline(crop.shape.standardised_outline))
            return np.concatenate([self._project_outline(outline, rotation_count) for outline in outlines])

        return FeatureExtractor(compute_vectors)

    def _project_outline(self, outline: Array, rotation_count: int) -> Array:
        vectors = compute_side_vectors(outline, self.settings, rotation_count)
        return (vectors - self.centre) @ self.components


@dataclass(frozen=True, eq=False, kw_only=True)
class SideClassifier(StandaloneClassifier):
    """The fitted state of `side`."""

    pca: SidePca
    points: Array  # (sample_count, rotation_count, component_count)
    labels: Array  # (sample_count,)
    vocabulary: VisualVocabulary | None = None
    bags: Array | None = None  # (sample_count, size), with a vocabulary

    @classmethod
    @override
    def from_arrays(cls, settings: Settings, arrays: NamedArrays) -> Self:
        return cls(
            settings=settings,
            calibration=Calibration.from_array(arrays["calibration"]),
            pca=SidePca(settings, arrays["centre"], arrays["components"]),
            points=arrays["points"],
            labels=arrays["labels"],
            vocabulary=_restore_vocabulary(settings, arrays),
            bags=arrays["bags"] if settings.appearance else None,
        )

    @override
    def _export_parameters(self) -> NamedArrays:
        arrays = {
            "centre": self.pca.centre,
            "components": self.pca.components,
            "points": self.points,
            "labels": self.labels,
        }
        return (
            arrays
            if self.bags is None
            else arrays | _export_vocabulary(self.vocabulary) | {"bags": self.bags}
        )

    @cached_property
    @override
    def extractors(self) -> Extractors:
        return _create_knn_query_extractors(self.pca) | _create_bag_extractors(self.vocabulary)

    @override
    def compute_evidence(self, features: Features) -> Array:
        """Negate the distance to each class's nearest point.

        A class without a candidate gets twice the squared distance of the farthest candidate.
        """
        if self.bags is None:
            indices, squared_distances = np.hstack(
                [self._index.search(vector) for vector in features["side"]]
            )
            candidate_labels = self.labels[indices.astype(int) // self.points.shape[1]]
        else:  # the tree indexes shapes alone, so every sample is a candidate
            products = self.points @ features["side"].T
            side_distances = (
                self._squared_norms[..., None] - 2 * products + np.square(features["side"]).sum(axis=1)
            )
            bag_distances = np.square(self.bags - features[BAG_NAME]).sum(axis=1)
            squared_distances = (
                side_distances.min(axis=(1, 2)).clip(min=0) + KNN_BAG_WEIGHT**2 * bag_distances
            )
            candidate_labels = self.labels
        class_minima = np.full(self.labels.max() + 1, 2 * squared_distances.max())
        np.minimum.at(class_minima, candidate_labels, squared_distances)
        return -np.sqrt(class_minima)

    @cached_property
    def _squared_norms(self) -> Array:
        return np.vecdot(self.points, self.points)

    @cached_property
    def _index(self) -> NeighbourIndex:
        points = self.points.reshape(-1, self.points.shape[-1])
        return NeighbourIndex(points, TREE_DIMENSION_COUNT, CANDIDATE_COUNT)


class _VisualWordTrainer(StandaloneTrainer):
    """With the setting `appearance`, fits a vocabulary on construction."""

    def __init__(self, samples: Sequence[Sample], settings: Settings) -> None:
        super().__init__(samples, settings)
        if settings.appearance:
            subset = select_unsupervised_samples([sample for sample in samples if sample.crop])
            crops = [pixels for sample in subset if (pixels := sample.decode_pixels()) is not None]
            self._fitted_vocabulary = VisualVocabulary.fit(crops)

    @property
    def _vocabulary(self) -> VisualVocabulary | None:
        """None in the copy that fits the fallback too."""
        return self._fitted_vocabulary if self.settings.appearance else None


class SideTrainer(_VisualWordTrainer):
    """Fits a PCA on construction, and then any number of `SideClassifier`s over it."""

    DEFAULT_INVERSE_TEMPERATURE = 12.0

    def __init__(self, samples: Sequence[Sample], settings: Settings) -> None:
        super().__init__(samples, settings)
        self._pca = SidePca.fit(samples, settings, settings.turns, KNN_COMPONENT_COUNT)

    @property
    @override
    def extractors(self) -> Extractors:
        rotated = self._pca.create_extractor(self.settings.turns, with_mirror_image=False)
        return (
            _create_knn_query_extractors(self._pca)
            | {"side rotated": rotated}
            | _create_bag_extractors(self._vocabulary)
        )

    @override
    def _fit_classifier(
        self, table: FeatureTable, rows: Array, labels: Array, calibration: Calibration
    ) -> SideClassifier:
        points = table.columns["side rotated"][rows, 0]
        return SideClassifier(
            settings=self.settings,
            calibration=calibration,
            pca=self._pca,
            points=points,
            labels=labels,
            vocabulary=self._vocabulary,
            bags=table.columns[BAG_NAME][rows, 0] if self._vocabulary else None,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class SideSvmClassifier(StandaloneClassifier):
    """The fitted state of `side-svm`."""

    pca: SidePca
    weights: Array  # (pair_count, component_count + the size of any bag + 1)
    vocabulary: VisualVocabulary | None = None

    @classmethod
    @override
    def from_arrays(cls, settings: Settings, arrays: NamedArrays) -> Self:
        return cls(
            settings=settings,
            calibration=Calibration.from_array(arrays["calibration"]),
            pca=SidePca(settings, arrays["centre"], arrays["components"]),
            weights=arrays["weights"],
            vocabulary=_restore_vocabulary(settings, arrays),
        )

    @override
    def _export_parameters(self) -> NamedArrays:
        arrays = {"centre": self.pca.centre, "components": self.pca.components, "weights": self.weights}
        return arrays | _export_vocabulary(self.vocabulary)

    @cached_property
    @override
    def extractors(self) -> Extractors:
        return _create_svm_extractors(self.pca) | _create_bag_extractors(self.vocabulary)

    @override
    def compute_evidence(self, features: Features) -> Array:
        vector = features["side-svm"][0]
        if self.vocabulary:
            vector = np.append(vector, SVM_BAG_WEIGHT * features[BAG_NAME])
        return count_votes(self.weights, vector)


class SideSvmTrainer(_VisualWordTrainer):
    """Fits a PCA on construction, and then any number of `SideSvmClassifier`s over it."""

    DEFAULT_INVERSE_TEMPERATURE = 2.0

    def __init__(self, samples: Sequence[Sample], settings: Settings) -> None:
        super().__init__(samples, settings)
        self._pca = SidePca.fit(samples, settings, settings.svm_turns, SVM_COMPONENT_COUNT)

    @property
    @override
    def extractors(self) -> Extractors:
        return _create_svm_extractors(self._pca) | _create_bag_extractors(self._vocabulary)

    @override
    def _fit_classifier(
        self, table: FeatureTable, rows: Array, labels: Array, calibration: Calibration
    ) -> SideSvmClassifier:
        copies = table.columns["side-svm"][rows, 0]
        if self._vocabulary:
            bags = SVM_BAG_WEIGHT * table.columns[BAG_NAME][rows]
            copies = np.concatenate((copies, bags.repeat(copies.shape[1], axis=1)), axis=2)
        weights = fit_one_against_one(np.concatenate(copies), labels.repeat(copies.shape[1]), SVM_COST)
        return SideSvmClassifier(
            settings=self.settings,
            calibration=calibration,
            pca=self._pca,
            weights=weights,
            vocabulary=self._vocabulary,
        )


def _create_bag_extractors(vocabulary: VisualVocabulary | None) -> Extractors:
    if vocabulary is None:
        return {}

    def compute_bag(crop: ObjectCrop) -> Array:
        return (
            np.zeros(vocabulary.size, np.float32)
            if crop.pixels is None
            else vocabulary.compute_bag(crop.pixels)
        )

    return {BAG_NAME: FeatureExtractor(compute_bag, needs_pixels=True)}


def _export_vocabulary(vocabulary: VisualVocabulary | None) -> NamedArrays:
    return {BAG_NAME: vocabulary.words} if vocabulary else {}


def _restore_vocabulary(settings: Settings, arrays: NamedArrays) -> VisualVocabulary | None:
    return VisualVocabulary(arrays[BAG_NAME]) if settings.appearance else None


def _create_knn_query_extractors(pca: SidePca) -> Extractors:
    # Querying with a shape and its mirror image is equivalent to storing mirrored samples.
    return {"side": pca.create_extractor(1, with_mirror_image=pca.settings.mirrors)}


def _create_svm_extractors(pca: SidePca) -> Extractors:
    return {"side-svm": pca.create_extractor(pca.settings.svm_turns, with_mirror_image=pca.settings.mirrors)}
