"""Adding samples and classes to a fitted classifier without refitting it.

The base classifier keeps its metric and its evidence. An added sample is embedded in that metric, and
gives evidence for its class to objects near it. This is how a pretrained model, which has no samples,
accepts a user's, and how a new sample takes effect at once while the whole model is retrained.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast, override

import numpy as np

from shapescope.core.classifiers.calibration import Calibration
from shapescope.core.classifiers.embedding_index import EmbeddingIndex
from shapescope.core.classifiers.lda import normalise_l2
from shapescope.core.classifiers.novelty import NOISE_DISTANCE, subsample_features
from shapescope.core.classifiers.prototypes import compute_class_prototypes, find_nearest_samples
from shapescope.core.descriptors.bag_of_fragments import BagOfFragments
from shapescope.core.methods.appearance import build_appearance_vectors, compute_appearance_distances
from shapescope.core.methods.base import Classifier, NamedArrays, ShapeFallback
from shapescope.core.methods.composite_descriptor import COMPOSITE_NAME
from shapescope.core.methods.feature_table import Extractors, Features, FeatureTable, disable_augmentation
from shapescope.core.methods.open_set import compute_open_set_novelty
from shapescope.core.methods.protocols import OpenSetClassifier, require_explainer
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array

DELETED_CLASS = -1  # in a class mapping
MAX_PROTOTYPES_PER_CLASS = 200  # more samples are clustered
# One sample says little about its class, so the radius of n prototypes grows by this fraction over n.
SINGLE_SAMPLE_RADIUS_GAIN = 0.4
# Of the perfect-match evidence: how far an added sample itself exceeds the base's top evidence.
EXACT_MATCH_MARGIN = 0.02


@dataclass(frozen=True, eq=False)
class AddedPrototypes:
    """The prototypes of the added samples, sorted by label. Per-class results follow `class_labels`."""

    index: EmbeddingIndex  # in the base's metric
    exemplars: Array  # (prototype_count, subsampled_size): the same prototypes in descriptor space
    appearance_exemplars: Array | None = None  # (prototype_count, size); no pretrained base has appearance

    @classmethod
    def fit(cls, embeddings: Array, features: Features, labels: Array, settings: Settings) -> Self:
        """Cluster (sample_count, component_count) embeddings with their (sample_count, size) features."""
        points = np.hstack((embeddings, subsample_features(features[COMPOSITE_NAME])))
        prototypes, prototype_labels = compute_class_prototypes(points, labels, MAX_PROTOTYPES_PER_CLASS)
        component_count = embeddings.shape[1]
        prototype_embeddings = normalise_l2(prototypes[:, :component_count])
        sample_indices = find_nearest_samples(prototype_embeddings, prototype_labels, embeddings, labels)
        index = EmbeddingIndex(prototype_embeddings, prototype_labels, sample_indices)
        appearances = (
            build_appearance_vectors(features, settings)[sample_indices] if settings.appearance else None
        )
        return cls(index, np.ascontiguousarray(prototypes[:, component_count:]), appearances)

    @cached_property
    def class_labels(self) -> Array:
        """The distinct labels, ascending."""
        return np.unique(self.index.labels).astype(int)

    @cached_property
    def prototype_counts(self) -> Array:
        """The number of prototypes of each class."""
        return np.bincount(self.index.labels)[self.class_labels]

    def compute_distances(self, features: Features, settings: Settings) -> Array:
        """Return the distance in descriptor space to each class's nearest prototype."""
        offsets = self.exemplars - subsample_features(features[COMPOSITE_NAME])
        distances = np.sqrt(np.vecdot(offsets, offsets))
        if self.appearance_exemplars is not None:
            distances += compute_appearance_distances(self.appearance_exemplars, features, settings)
        return np.minimum.reduceat(distances, self._class_starts)

    def compute_similarities(self, embedding: Array) -> Array:
        """Average the cosine similarities to each class's nearest prototype and to its mean."""
        nearest = np.maximum.reduceat(self.index.embeddings @ embedding, self._class_starts)
        return (nearest + self._class_means @ embedding) / 2

    @cached_property
    def _class_starts(self) -> Array:
        return np.searchsorted(self.index.labels, self.class_labels)

    @cached_property
    def _class_means(self) -> Array:
        return normalise_l2(np.add.reduceat(self.index.embeddings, self._class_starts))


@dataclass(frozen=True, eq=False, kw_only=True)
class IncrementalClassifier(Classifier):
    """A base classifier with remapped classes and added samples.

    It is an `OpenSetClassifier`, and a `LinearExplainer` if its base is one.
    """

    base: OpenSetClassifier
    class_mapping: Array  # (base_class_count,): the label of each base class here, or `DELETED_CLASS`
    class_count: int
    added: AddedPrototypes | None

    @classmethod
    def from_arrays(cls, base: OpenSetClassifier, arrays: NamedArrays) -> Self:
        """Restore the classifier that wraps `base` from its `arrays`. A missing array raises KeyError."""
        added = None
        if len(arrays["labels"]):
            index = EmbeddingIndex(arrays["places"], arrays["labels"], arrays["samples"])
            added = AddedPrototypes(index, arrays["exemplars"])
        return cls(
            settings=base.settings,
            calibration=Calibration.from_array(arrays["calibration"]),
            base=base,
            class_mapping=arrays["heirs"],
            class_count=int(arrays["classes"]),
            added=added,
        )

    @override
    def _export_parameters(self) -> NamedArrays:
        arrays = {"heirs": self.class_mapping, "classes": np.array(self.class_count)}
        if self.added is None:
            return arrays | {"labels": np.zeros(0, int)}
        return arrays | {
            "labels": self.added.index.labels,
            "places": self.added.index.embeddings,
            "samples": self.added.index.sample_indices,
            "exemplars": self.added.exemplars,
        }

    @property
    @override
    def extractors(self) -> Extractors:
        return self.base.extractors

    @property
    def embedding_extractors(self) -> Extractors:
        """See `Embedder`."""
        return self.base.embedding_extractors

    @property
    def perfect_match_evidence(self) -> float:
        """See `OpenSetClassifier`."""
        return self.base.perfect_match_evidence

    @property
    def evidence_slope(self) -> float:
        """See `OpenSetClassifier`."""
        return self.base.evidence_slope

    @property
    def bag(self) -> BagOfFragments:
        """See `LinearExplainer`."""
        return require_explainer(self.base).bag

    @property
    def embedding_index(self) -> EmbeddingIndex:
        """The base's prototypes of the classes that remain, followed by the added ones."""
        base_index = self.base.embedding_index
        labels = self.class_mapping[base_index.labels]
        is_retained = labels != DELETED_CLASS
        inherited = EmbeddingIndex.create_without_samples(
            base_index.embeddings[is_retained], labels[is_retained]
        )
        if self.added is None:
            return inherited
        return EmbeddingIndex(
            np.concatenate((inherited.embeddings, self.added.index.embeddings)),
            np.concatenate((inherited.labels, self.added.index.labels)),
            np.concatenate((inherited.sample_indices, self.added.index.sample_indices)),
        )

    def compute_embedding(self, features: Features) -> Array:
        """See `Embedder`."""
        return self.base.compute_embedding(features)

    def compute_contributions(self, features: Features, direction: Array) -> Array:
        """See `Embedder`."""
        return self.base.compute_contributions(features, direction)

    def compute_terms(self, features: Features, label: int) -> NamedArrays:
        """Return the base's terms, or the single term "graft" if added samples give more evidence."""
        base_evidence = np.where(self.class_mapping == label, self.base.compute_evidence(features), -np.inf)
        evidence = self.compute_evidence(features)[label]
        if evidence > base_evidence.max():
            return {"graft": np.array([evidence])}
        return require_explainer(self.base).compute_terms(features, int(base_evidence.argmax()))

    def compute_class_distance(self, features: Features, label: int) -> float:
        """See `OpenSetClassifier`."""
        base_labels = np.flatnonzero(self.class_mapping == label).tolist()
        distances = [self.base.compute_class_distance(features, base_label) for base_label in base_labels]
        if self.added is not None:
            added_distances = NOISE_DISTANCE + self.added.compute_distances(features, self.settings)
            distances.extend(added_distances[self.added.class_labels == label])
        return float(min(distances, default=1))

    def compute_negative_distance(self, features: Features) -> float | None:
        """See `OpenSetClassifier`."""
        return self.base.compute_negative_distance(features)

    @override
    def compute_evidence_and_novelty(self, features: Features, *, is_calibrated: bool) -> tuple[Array, float]:
        base_evidence, base_novelty = self.base.compute_evidence_and_novelty(
            features, is_calibrated=is_calibrated
        )
        evidence = self._combine_evidence(features, base_evidence)
        label = evidence.argmax()
        is_inherited = label == self.class_mapping[base_evidence.argmax()]
        if is_inherited and evidence[label] <= base_evidence.max():  # no added sample contributed
            return evidence, base_novelty
        novelty = compute_open_set_novelty(self, features, evidence, is_calibrated=is_calibrated)
        return evidence, min(novelty, base_novelty) if is_inherited else novelty

    @override
    def compute_evidence(self, features: Features) -> Array:
        return self._combine_evidence(features, self.base.compute_evidence(features))

    def _combine_evidence(self, features: Features, base_evidence: Array) -> Array:
        is_retained = self.class_mapping != DELETED_CLASS
        evidence = np.full(self.class_count, -self.perfect_match_evidence)
        np.maximum.at(evidence, self.class_mapping[is_retained], base_evidence[is_retained])
        if self.added is None:
            return evidence
        base_distance = self.base.compute_class_distance(features, int(base_evidence.argmax()))
        distance_ratios = self.added.compute_distances(features, self.settings) / base_distance
        added_evidence = self._compute_added_evidence(
            self.added, features, distance_ratios, float(base_evidence.max())
        )
        labels = self.added.class_labels
        evidence[labels] = np.maximum(evidence[labels], added_evidence)
        return evidence

    def _compute_added_evidence(
        self, added: AddedPrototypes, features: Features, distance_ratios: Array, top_base_evidence: float
    ) -> Array:
        """Return the evidence for each class of `added`.

        `distance_ratios` are their distances in descriptor space, divided by that of the base's top class.
        """
        slopes = self.evidence_slope / (1 + SINGLE_SAMPLE_RADIUS_GAIN / added.prototype_counts)
        cosine_distances = 1 - added.compute_similarities(self.compute_embedding(features))
        # The metric ignores whatever did not separate the base's classes; the ratios restore it.
        deficits = slopes * cosine_distances * distance_ratios
        margin = EXACT_MATCH_MARGIN * self.perfect_match_evidence
        return max(self.perfect_match_evidence, top_base_evidence + margin) - deficits


class ProvisionalClassifier(IncrementalClassifier):
    """An incremental classifier that scores added samples by their distance in descriptor space alone.

    Its base may have been fitted to very few samples, and such a metric says little about other shapes.
    """

    @property
    @override
    def embedding_index(self) -> EmbeddingIndex:
        """The prototypes, without sample indices: it was fitted to a subset of the model's samples."""
        index = super().embedding_index
        return EmbeddingIndex.create_without_samples(index.embeddings, index.labels)

    @override
    def _compute_added_evidence(
        self, added: AddedPrototypes, features: Features, distance_ratios: Array, top_base_evidence: float
    ) -> Array:
        return top_base_evidence + self.perfect_match_evidence * (1 - distance_ratios)


@dataclass(frozen=True, eq=False)
class IncrementalTrainer:
    """A `Trainer` that adds samples to `base`, and keeps its calibration."""

    base: OpenSetClassifier
    class_mapping: Sequence[str | None]  # the name in `classes` of each base class, or None if deleted
    classes: Sequence[str]
    classifier_type: type[IncrementalClassifier] = IncrementalClassifier

    @property
    def extractors(self) -> Extractors:
        """See `Trainer`."""
        return disable_augmentation(self.base.embedding_extractors)

    def fit(
        self, table: FeatureTable, rows: Array, labels: Array, groups: Array, *, calibrate: bool = True
    ) -> IncrementalClassifier:
        """See `Trainer`. The `labels` index `classes` and may have gaps, and `rows` may be empty."""
        added = None
        if len(rows):
            columns = table.with_imputed_appearance(rows, labels).columns
            features = {name: columns[name][rows, 0] for name in self.extractors}
            embeddings = self.base.compute_embedding(features)
            added = AddedPrototypes.fit(embeddings, features, labels, self.base.settings)
        label_by_name = {name: label for label, name in enumerate(self.classes)}
        mapped_labels = [
            DELETED_CLASS if name is None else label_by_name[name] for name in self.class_mapping
        ]
        fallback = None
        if self.base.fallback:
            shape_trainer = replace(self, base=cast(OpenSetClassifier, self.base.fallback.classifier))
            coloured_labels = [
                *np.compress(self.base.fallback.has_crop, mapped_labels),
                *labels[table.has_crop[rows]],
            ]
            has_crop = np.isin(np.arange(len(self.classes)), coloured_labels)
            fallback = ShapeFallback(shape_trainer.fit(table, rows, labels, groups), has_crop)
        return self.classifier_type(
            fallback=fallback,
            settings=self.base.settings,
            calibration=self.base.calibration,
            base=self.base,
            class_mapping=np.array(mapped_labels),
            class_count=len(self.classes),
            added=added,
        )
