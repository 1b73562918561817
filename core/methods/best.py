"""`best`: an LDA metric plus kernel ridge regression on several descriptors.

A class's evidence is a sum of explicit terms: the similarity of the embedding to the class mean, and a
ridge term for the composite vector and for each `RIDGE` descriptor of `core/descriptors/registry.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import add
from typing import Self, override

import numpy as np

from shapescope.core.classifiers.calibration import Calibration
from shapescope.core.classifiers.embedding_index import EmbeddingIndex
from shapescope.core.classifiers.kernel_ridge import MAX_LANDMARK_COUNT, choose_landmarks, fit_ridge
from shapescope.core.classifiers.lda import LdaProjection, normalise_l2
from shapescope.core.descriptors.bag_of_fragments import BagOfFragments
from shapescope.core.descriptors.general_bag import load_general_bag
from shapescope.core.descriptors.registry import select_descriptors
from shapescope.core.descriptors.similarity import compute_dot_products
from shapescope.core.descriptors.spec import DescriptorRole, DescriptorSpec
from shapescope.core.methods.base import NamedArrays
from shapescope.core.methods.composite_descriptor import COMPOSITE_NAME, get_composite_descriptor
from shapescope.core.methods.feature_table import Extractors, FeatureExtractor, Features, FeatureTable
from shapescope.core.methods.open_set import LdaClassifier, LdaTrainer, restore_open_set_fields
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array

REGULARISATION = 0.01  # the ridge penalty
FEW_SHOT_SAMPLE_COUNT = 200  # below it, weights move linearly towards their few-shot values
FEW_SHOT_RIDGE_GAIN = (
    1 / 3
)  # at 0 samples, the fraction by which the ridge terms grow and the LDA term shrinks
MAX_VARIANCE_SAMPLE_COUNT = 400  # landmarks from which a kernel's variance is estimated
# Classes may then have equal shapes, whose amplified kernels would exhaust single precision.
MIN_KERNEL_VARIANCE_WITH_APPEARANCE = 0.005


@dataclass(frozen=True, eq=False)
class RidgeTerm:
    """One descriptor's part of the ridge regression, in the precision of a model file."""

    spec: DescriptorSpec
    weights: Array  # (landmark_count, class_count) with a kernel, and otherwise (size, class_count)
    landmarks: Array | None = None  # (landmark_count, size), with a kernel

    @classmethod
    def from_arrays(cls, spec: DescriptorSpec, arrays: NamedArrays) -> Self:
        """Restore the term of `spec` from a classifier's arrays."""
        landmarks = arrays[f"{spec.name} landmarks"] if spec.kernel else None
        return cls(spec, arrays[f"{spec.name} weights"], landmarks)

    def to_arrays(self) -> NamedArrays:
        """Return the parameters by their names in a model file."""
        arrays = {} if self.landmarks is None else {f"{self.spec.name} landmarks": self.landmarks}
        return arrays | {f"{self.spec.name} weights": self.weights}

    def compute_evidence(self, features: Features) -> Array:
        """Return the (class_count,) evidence of this term."""
        return self._compute_regressors(features) @ self._float32_weights

    def compute_entries(self, features: Features, label: int) -> Array:
        """Split the evidence for the class `label` by the rows of `weights`."""
        return self._compute_regressors(features) * self._float32_weights[:, label]

    def _compute_regressors(self, features: Features) -> Array:
        vector = features[self.spec.name]
        if self.spec.kernel is None:
            return vector
        return self.spec.kernel.compute_half_normalised(vector[None], self._float32_landmarks)[0]

    # Half precision keeps a file small, but is slow to compute with.
    @cached_property
    def _float32_weights(self) -> Array:
        return np.asarray(self.weights, np.float32)

    @cached_property
    def _float32_landmarks(self) -> Array:
        return np.asarray(self.landmarks, np.float32)


@dataclass(frozen=True, eq=False, kw_only=True)
class BestClassifier(LdaClassifier):
    """The fitted state of `best`: an `OpenSetClassifier` and a `LinearExplainer`."""

    class_means: Array  # (class_count, component_count), scaled by the weight of the LDA term
    ridge_terms: tuple[RidgeTerm, ...]

    unscaled_perfect_match_evidence = 2.0
    evidence_slope = 1.4

    @classmethod
    @override
    def from_arrays(cls, settings: Settings, arrays: NamedArrays) -> Self:
        return cls(
            settings=settings,
            **restore_open_set_fields(arrays),
            class_means=arrays["means"],
            ridge_terms=tuple(RidgeTerm.from_arrays(spec, arrays) for spec in _select_specs(settings)),
        )

    @override
    def _export_parameters(self) -> NamedArrays:
        arrays = super()._export_parameters()
        arrays["means"] = self.class_means
        for term in self.ridge_terms:
            arrays |= term.to_arrays()
        return arrays

    @cached_property
    @override
    def extractors(self) -> Extractors:
        return _create_extractors([term.spec for term in self.ridge_terms], self.settings)

    @property
    @override
    def embedding_extractors(self) -> Extractors:
        return _create_extractors(self._lda_specs, self.settings)

    @property
    @override
    def embedding_index(self) -> EmbeddingIndex:
        """The class means."""
        class_means = normalise_l2(self.class_means[: self.class_count])
        return EmbeddingIndex.create_without_samples(class_means, np.arange(self.class_count))

    @property
    def bag(self) -> BagOfFragments:
        """See `LinearExplainer`."""
        return load_general_bag()

    @override
    def compute_evidence_with_background(self, features: Features) -> Array:
        evidence = self.class_means @ self.compute_embedding(features)
        for term in self.ridge_terms:
            evidence += term.compute_evidence(features)
        return evidence

    def compute_terms(self, features: Features, label: int) -> NamedArrays:
        """See `LinearExplainer`. A kernel's term is "NAME likeness", with an entry for each landmark."""
        contributions = self.compute_contributions(features, self.class_means[label])
        terms = {}
        start = 0
        for spec in self._lda_specs:
            terms[spec.name] = contributions[start : start + spec.size]
            start += spec.size
        for term in self.ridge_terms:
            key = f"{term.spec.name} likeness" if term.spec.kernel else term.spec.name
            terms[key] = terms.get(key, 0) + term.compute_entries(features, label)
        return terms

    @cached_property
    def _lda_specs(self) -> list[DescriptorSpec]:
        return [term.spec for term in self.ridge_terms if term.spec.lda_weight]

    @override
    def _build_lda_input(self, features: Features) -> Array:
        return np.concatenate([spec.lda_weight * features[spec.name] for spec in self._lda_specs], axis=-1)


class BestTrainer(LdaTrainer):
    """Fits a `BestClassifier`."""

    DEFAULT_INVERSE_TEMPERATURE = 6.0

    max_landmark_count = MAX_LANDMARK_COUNT

    @property
    def _specs(self) -> list[DescriptorSpec]:
        return _select_specs(self.settings)

    @property
    @override
    def extractors(self) -> Extractors:
        return _create_extractors(self._specs, self.settings)

    @override
    def _fit_classifier(
        self, table: FeatureTable, rows: Array, labels: Array, calibration: Calibration
    ) -> BestClassifier:
        lda, class_means = self._fit_lda_term(table, rows, labels)
        return BestClassifier(
            settings=self.settings,
            calibration=calibration,
            lda=lda,
            novelty_detector=self._fit_novelty_detector(table, rows, labels),
            appearance_exemplars=self._fit_appearance_exemplars(table, rows, labels),
            class_means=class_means,
            ridge_terms=self._fit_ridge_terms(table, rows, labels),
        )

    def _fit_lda_term(self, table: FeatureTable, rows: Array, labels: Array) -> tuple[LdaProjection, Array]:
        vectors = np.concatenate(
            [spec.lda_weight * table.columns[spec.name][rows] for spec in self._specs if spec.lda_weight],
            axis=-1,
        )
        lda = self._fit_projection(vectors, labels)
        embeddings = lda.embed_samples(vectors)
        class_means = np.array([embeddings[labels == label].mean(axis=0) for label in np.unique(labels)])
        weight = 1 - FEW_SHOT_RIDGE_GAIN * _compute_few_shot_fraction(len(rows))
        return lda, weight * normalise_l2(class_means)

    def _fit_ridge_terms(self, table: FeatureTable, rows: Array, labels: Array) -> tuple[RidgeTerm, ...]:
        few_shot_fraction = _compute_few_shot_fraction(len(rows))
        landmarks = choose_landmarks(labels, self.max_landmark_count)
        landmark_rows = rows[landmarks]
        min_variance = MIN_KERNEL_VARIANCE_WITH_APPEARANCE if self.settings.appearance else 0
        scales = {
            spec: _compute_kernel_scale(table, spec, landmark_rows, few_shot_fraction, min_variance)
            for spec in self._specs
        }

        def compute_combined_kernel(indices: Array) -> Array:
            kernels = (
                scale * _compute_kernel(table, spec, rows[indices], landmark_rows)
                for spec, scale in scales.items()
            )
            return reduce(add, kernels)

        weights = fit_ridge(compute_combined_kernel, landmarks, labels, REGULARISATION)
        weights *= 1 + FEW_SHOT_RIDGE_GAIN * few_shot_fraction
        return tuple(
            _build_ridge_term(spec, table.columns[spec.name][landmark_rows, 0], weights, scale)
            for spec, scale in scales.items()
        )


def _select_specs(settings: Settings) -> list[DescriptorSpec]:
    """Return the composite vector, followed by the registry's ridge and appearance descriptors."""
    composite = get_composite_descriptor(settings)
    composite_spec = DescriptorSpec(
        name=COMPOSITE_NAME,
        role=DescriptorRole.RIDGE,
        size=composite.size,
        compute=lambda crop, _: composite(crop),
        weight=1.0,
        lda_weight=1.0,
    )
    return [composite_spec, *select_descriptors(settings, DescriptorRole.RIDGE, DescriptorRole.APPEARANCE)]


def _create_extractors(specs: Sequence[DescriptorSpec], settings: Settings) -> Extractors:
    return {
        spec.name: FeatureExtractor(
            partial(spec.compute_vector, options=settings),
            is_augmented=spec.lda_weight > 0,  # the ridge regression reads no augmented copies
            is_size_sensitive=settings.sized,
            needs_pixels=spec.role == DescriptorRole.APPEARANCE,
            is_drawn=settings.fill_outlines,
        )
        for spec in specs
    }


def _compute_few_shot_fraction(sample_count: int) -> float:
    return max(1 - sample_count / FEW_SHOT_SAMPLE_COUNT, 0)


def _compute_kernel(table: FeatureTable, spec: DescriptorSpec, rows: Array, reference_rows: Array) -> Array:
    return table.compute_similarities(spec.name, spec.kernel or compute_dot_products, rows, reference_rows)


def _compute_kernel_scale(
    table: FeatureTable,
    spec: DescriptorSpec,
    landmark_rows: Array,
    few_shot_fraction: float,
    min_variance: float,
) -> float:
    """Return the factor that makes a kernel's variance its weight, however similar the samples are."""
    weight = spec.weight
    if spec.few_shot_weight is not None:
        weight += few_shot_fraction * (spec.few_shot_weight - spec.weight)
    rows = landmark_rows[:: len(landmark_rows) // MAX_VARIANCE_SAMPLE_COUNT + 1]
    gram = _compute_kernel(table, spec, rows, rows)
    variance = float(gram.diagonal().mean() - gram.mean())
    return weight / max(variance, spec.min_kernel_variance, min_variance)


def _build_ridge_term(spec: DescriptorSpec, landmarks: Array, weights: Array, scale: float) -> RidgeTerm:
    """Fold the scale, and the landmarks' norms or a linear kernel's landmarks, into the dual `weights`."""
    if spec.kernel is None:
        return RidgeTerm(spec, (scale * landmarks.T @ weights).astype(np.float16))
    normalised_weights = weights / spec.kernel.compute_norms(landmarks)[:, None]
    return RidgeTerm(spec, (scale * normalised_weights).astype(np.float32), landmarks.astype(np.float16))
