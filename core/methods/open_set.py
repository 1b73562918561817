"""What `fast` and `best` share: an LDA metric, and the rejection of unknown shapes."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, override

import numpy as np

from shapescope.core.classifiers.calibration import Calibration
from shapescope.core.classifiers.embedding_index import EmbeddingIndex
from shapescope.core.classifiers.lda import LdaProjection, normalise_l2
from shapescope.core.classifiers.novelty import NoveltyDetector, subsample_features
from shapescope.core.classifiers.verifier import Verifier, compute_cues
from shapescope.core.data.samples import Sample
from shapescope.core.methods.appearance import (
    build_appearance_vectors,
    compute_appearance_distances,
    fit_appearance_exemplars,
)
from shapescope.core.methods.base import NamedArrays, StandaloneClassifier, StandaloneTrainer
from shapescope.core.methods.composite_descriptor import (
    COMPOSITE_NAME,
    CompositeDescriptor,
    get_composite_descriptor,
)
from shapescope.core.methods.feature_table import Extractors, Features, FeatureTable, select_whole_copies
from shapescope.core.methods.negatives import compute_negative_exemplars
from shapescope.core.methods.protocols import OpenSetClassifier
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array

type ProjectionFitter = Callable[[Array, Array], LdaProjection]  # as `LdaProjection.fit`

HOLE_FRACTION_TOLERANCE = 0.1  # of the filled area: a hole that may open or close, as between two fingers
MIN_NEGATIVE_RATIO = 0.7  # of the distances to the class and to the nearest negative
MIN_EVIDENCE_DEFICIT = 0.02  # keeps the novelty of a perfect match proportional to its distance


def compute_open_set_novelty(
    classifier: OpenSetClassifier, features: Features, evidence: Array, *, is_calibrated: bool
) -> float:
    """Return the distance to the top class, scaled by how far its evidence is from a perfect match.

    The distance grows if a negative is nearer than the class. The scale of the evidence is known only from
    held-out samples, so it is ignored unless `is_calibrated`.
    """
    label = int(evidence.argmax())
    distance = classifier.compute_class_distance(features, label)
    if negative_distance := classifier.compute_negative_distance(features):
        distance *= max(distance / negative_distance, MIN_NEGATIVE_RATIO)
    if not is_calibrated:
        return distance
    deficit = max(classifier.perfect_match_evidence - float(evidence[label]), 0) + MIN_EVIDENCE_DEFICIT
    return deficit**0.5 * distance


@dataclass(frozen=True, eq=False, kw_only=True)
class LdaClassifier(StandaloneClassifier):
    """The part of the `OpenSetClassifier` protocol that `fast` and `best` implement alike."""

    lda: LdaProjection
    novelty_detector: NoveltyDetector
    appearance_exemplars: Array | None = None  # (class_count, exemplar_count, size), with `appearance`
    # Only a shipped model has one. Its last classes are then background classes, which are never predicted.
    verifier: Verifier | None = None

    # Below 1 if the metric was trained by gradient descent, which leaves samples farther from their means.
    evidence_scale: float = 1.0

    unscaled_perfect_match_evidence: ClassVar[float]
    evidence_slope: ClassVar[float]  # see `OpenSetClassifier`

    @property
    def perfect_match_evidence(self) -> float:
        """See `OpenSetClassifier`."""
        return self.evidence_scale * self.unscaled_perfect_match_evidence

    @property
    @abstractmethod
    def embedding_extractors(self) -> Extractors:
        """See `Embedder`."""

    @property
    @abstractmethod
    def embedding_index(self) -> EmbeddingIndex:
        """See `Embedder`."""

    @abstractmethod
    def compute_evidence_with_background(self, features: Features) -> Array:
        """Return the evidence for every class, followed by that for any background classes."""

    @override
    def compute_evidence(self, features: Features) -> Array:
        return self.compute_evidence_with_background(features)[: self.class_count]

    @override
    def compute_evidence_and_novelty(self, features: Features, *, is_calibrated: bool) -> tuple[Array, float]:
        all_evidence = self.compute_evidence_with_background(features)
        evidence = all_evidence[: self.class_count]
        if self.verifier is None:
            return evidence, compute_open_set_novelty(self, features, evidence, is_calibrated=is_calibrated)
        label = int(evidence.argmax())
        strangeness = self.verifier.compute_strangeness(
            self.compute_cues(features, all_evidence, label), label
        )
        return evidence, strangeness * self.calibration.unknown_threshold

    @cached_property
    def class_count(self) -> int:
        """The number of classes, without background classes."""
        return len(self.novelty_detector.exemplars)

    def compute_cues(self, features: Features, all_evidence: Array, label: int) -> Array:
        """Return the inputs of `verifier` for the class `label`, from `compute_evidence_with_background`."""
        class_distance = self.compute_class_distance(features, label)
        negative_distance = self.compute_negative_distance(features) or 1.0
        return compute_cues(
            all_evidence.astype(float), self.class_count, label, class_distance, negative_distance
        )

    def compute_negative_distance(self, features: Features) -> float | None:
        """See `OpenSetClassifier`."""
        return self.novelty_detector.compute_negative_distance(features[COMPOSITE_NAME])

    def compute_embedding(self, features: Features) -> Array:
        """See `Embedder`."""
        return normalise_l2(self.lda.project(self._build_lda_input(features)))

    def compute_contributions(self, features: Features, direction: Array) -> Array:
        """See `Embedder`."""
        return self.lda.compute_contributions(self._build_lda_input(features), direction)

    def compute_class_distance(self, features: Features, label: int) -> float:
        """See `OpenSetClassifier`."""
        vector = features[COMPOSITE_NAME]
        distance = self.novelty_detector.compute_distance(vector, label)
        if self.appearance_exemplars is not None:
            exemplars = self.appearance_exemplars[label]
            distance += float(compute_appearance_distances(exemplars, features, self.settings).min())
        # The hole fraction, the first entry of "holes", counts again on its own: one entry among
        # thousands could not keep a washer from matching a coin.
        hole_index = self._composite.slices["holes"].start
        hole_distance = self.novelty_detector.compute_feature_distance(vector, label, hole_index)
        hole_fraction_difference = hole_distance / self._composite.weights["holes"]
        return distance + max(hole_fraction_difference - HOLE_FRACTION_TOLERANCE, 0)

    @abstractmethod
    def _build_lda_input(self, features: Features) -> Array: ...

    @cached_property
    def _composite(self) -> CompositeDescriptor:
        return get_composite_descriptor(self.settings)

    @override
    def _export_parameters(self) -> NamedArrays:
        arrays = {
            "exemplars": self.novelty_detector.exemplars,
            "centre": self.lda.centre,
            "projection": self.lda.matrix,
        }
        if self.novelty_detector.negatives is not None:
            arrays["negatives"] = self.novelty_detector.negatives
        if self.appearance_exemplars is not None:
            arrays["appearance exemplars"] = self.appearance_exemplars
        if self.verifier is not None:
            arrays["verifier"] = self.verifier.to_array()
            arrays["evidence_scale"] = np.array(self.evidence_scale)
        return arrays


class LdaTrainer(StandaloneTrainer):
    """What the trainers of `fast` and `best` share. A shipped model replaces `fit_projection`."""

    def __init__(
        self,
        samples: Sequence[Sample],
        settings: Settings,
        fit_projection: ProjectionFitter = LdaProjection.fit,
    ) -> None:
        super().__init__(samples, settings)
        self._fit_projection = fit_projection

    def _fit_novelty_detector(self, table: FeatureTable, rows: Array, labels: Array) -> NoveltyDetector:
        vectors = subsample_features(select_whole_copies(table.columns[COMPOSITE_NAME]))[rows]
        return NoveltyDetector.fit(vectors, labels, compute_negative_exemplars(self.settings))

    def _fit_appearance_exemplars(self, table: FeatureTable, rows: Array, labels: Array) -> Array | None:
        if not self.settings.appearance:
            return None
        originals = {name: column[:, 0] for name, column in table.columns.items()}
        return fit_appearance_exemplars(build_appearance_vectors(originals, self.settings)[rows], labels)


def restore_open_set_fields(arrays: NamedArrays) -> dict[str, Any]:
    """Return the fields of an `LdaClassifier`, except its settings, from the arrays of a model file."""
    return {
        "calibration": Calibration.from_array(arrays["calibration"]),
        "lda": LdaProjection(arrays["centre"], arrays["projection"]),
        "novelty_detector": NoveltyDetector(arrays["exemplars"], arrays.get("negatives")),
        "appearance_exemplars": arrays.get("appearance exemplars"),
        "verifier": Verifier.from_array(arrays["verifier"]) if "verifier" in arrays else None,
        "evidence_scale": float(arrays.get("evidence_scale", 1.0)),
    }
