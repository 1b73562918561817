"""`fast`: the composite descriptor in an LDA metric, classified by k-nearest neighbours."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, override

import numpy as np

from shapescope.core.classifiers.calibration import Calibration
from shapescope.core.classifiers.embedding_index import EmbeddingIndex
from shapescope.core.classifiers.knn import CosineKnn
from shapescope.core.classifiers.lda import normalise_l2
from shapescope.core.classifiers.prototypes import find_nearest_samples
from shapescope.core.methods.appearance import build_appearance_vectors, create_appearance_extractors
from shapescope.core.methods.base import NamedArrays
from shapescope.core.methods.composite_descriptor import COMPOSITE_NAME, get_composite_descriptor
from shapescope.core.methods.feature_table import Extractors, Features, FeatureTable
from shapescope.core.methods.open_set import LdaClassifier, LdaTrainer, restore_open_set_fields
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array


@dataclass(frozen=True, eq=False, kw_only=True)
class FastClassifier(LdaClassifier):
    """The fitted state of `fast`: an `OpenSetClassifier`."""

    knn: CosineKnn
    sample_indices: Array | None  # the sample nearest to each prototype; shipped models lack them

    unscaled_perfect_match_evidence = 1.0
    evidence_slope = 0.47

    @classmethod
    @override
    def from_arrays(cls, settings: Settings, arrays: NamedArrays) -> Self:
        return cls(
            settings=settings,
            **restore_open_set_fields(arrays),
            knn=CosineKnn(arrays["embeddings"], arrays["labels"]),
            sample_indices=arrays.get("samples"),
        )

    @override
    def _export_parameters(self) -> NamedArrays:
        arrays = super()._export_parameters()
        arrays["embeddings"] = self.knn.prototypes
        arrays["labels"] = self.knn.labels
        if self.sample_indices is not None:
            arrays["samples"] = self.sample_indices
        return arrays

    @cached_property
    @override
    def extractors(self) -> Extractors:
        return _create_extractors(self.settings)

    @property
    @override
    def embedding_extractors(self) -> Extractors:
        return self.extractors

    @property
    @override
    def embedding_index(self) -> EmbeddingIndex:
        """The prototypes of `knn`."""
        if self.sample_indices is None:
            is_class = self.knn.labels < self.class_count
            return EmbeddingIndex.create_without_samples(
                self.knn.prototypes[is_class], self.knn.labels[is_class]
            )
        return EmbeddingIndex(self.knn.prototypes, self.knn.labels, self.sample_indices)

    @override
    def compute_evidence_with_background(self, features: Features) -> Array:
        return self.knn.compute_evidence(self.lda.project(self._build_lda_input(features)))

    @override
    def _build_lda_input(self, features: Features) -> Array:
        return _join_features(features, self.settings)


class FastTrainer(LdaTrainer):
    """Fits a `FastClassifier`."""

    DEFAULT_INVERSE_TEMPERATURE = 8.0

    @property
    @override
    def extractors(self) -> Extractors:
        return _create_extractors(self.settings)

    @override
    def _fit_classifier(
        self, table: FeatureTable, rows: Array, labels: Array, calibration: Calibration
    ) -> FastClassifier:
        vectors = _join_features({name: table.columns[name][rows] for name in self.extractors}, self.settings)
        lda = self._fit_projection(vectors, labels)
        embeddings = lda.embed_samples(vectors)
        knn = CosineKnn.fit(embeddings, labels)
        return FastClassifier(
            settings=self.settings,
            calibration=calibration,
            lda=lda,
            novelty_detector=self._fit_novelty_detector(table, rows, labels),
            appearance_exemplars=self._fit_appearance_exemplars(table, rows, labels),
            knn=knn,
            sample_indices=find_nearest_samples(knn.prototypes, knn.labels, normalise_l2(embeddings), labels),
        )


def _create_extractors(settings: Settings) -> Extractors:
    return {COMPOSITE_NAME: get_composite_descriptor(settings).extractor} | create_appearance_extractors(
        settings
    )


def _join_features(features: Features, settings: Settings) -> Array:
    """Return the composite vector, followed by any appearance descriptors."""
    if not settings.appearance:
        return features[COMPOSITE_NAME]
    return np.concatenate((features[COMPOSITE_NAME], build_appearance_vectors(features, settings)), axis=-1)
