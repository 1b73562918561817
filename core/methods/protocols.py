"""Capabilities that only some classifiers have."""

from typing import Protocol, runtime_checkable

from shapescope.core.classifiers.calibration import Calibration
from shapescope.core.classifiers.embedding_index import EmbeddingIndex
from shapescope.core.descriptors.bag_of_fragments import BagOfFragments
from shapescope.core.methods.base import NamedArrays, ShapeFallback
from shapescope.core.methods.feature_table import Extractors, Features
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array


@runtime_checkable
class Embedder(Protocol):
    """A classifier with a learned metric: `fast`, `best`, or an incremental classifier on either."""

    @property
    def embedding_extractors(self) -> Extractors:
        """The extractors of the features that `compute_embedding` reads."""

    @property
    def embedding_index(self) -> EmbeddingIndex:
        """The prototypes with which an object's embedding is compared."""

    def compute_embedding(self, features: Features) -> Array:
        """Map (..., size) features to (..., component_count) embeddings of unit length."""

    def compute_contributions(self, features: Features, direction: Array) -> Array:
        """Split the dot product of the embedding and `direction` into a term for each input entry."""


@runtime_checkable
class LinearExplainer(Protocol):
    """A classifier whose evidence is a sum of terms: `best`, `bscp`, or an incremental one on `best`."""

    @property
    def bag(self) -> BagOfFragments:
        """The descriptor behind the terms named "bag"."""

    def compute_terms(self, features: Features, label: int) -> NamedArrays:
        """Return, by descriptor, what each entry adds to the evidence for the class `label`."""


@runtime_checkable
class OpenSetClassifier(Embedder, Protocol):
    """An embedder that can reject unknown shapes, and that an incremental classifier can wrap."""

    @property
    def settings(self) -> Settings:
        """See `Classifier`."""

    @property
    def calibration(self) -> Calibration:
        """See `Classifier`."""

    @property
    def fallback(self) -> ShapeFallback | None:
        """See `Classifier`."""

    @property
    def extractors(self) -> Extractors:
        """See `Classifier`."""

    @property
    def perfect_match_evidence(self) -> float:
        """The evidence for an object that equals the samples of a class."""

    @property
    def evidence_slope(self) -> float:
        """The evidence that an incrementally added sample loses per unit of cosine distance."""

    def compute_evidence(self, features: Features) -> Array:
        """See `Classifier`."""

    def compute_evidence_and_novelty(self, features: Features, *, is_calibrated: bool) -> tuple[Array, float]:
        """See `Classifier`."""

    def compute_negative_distance(self, features: Features) -> float | None:
        """Return the distance in descriptor space to the nearest negative, or None if there are none."""

    def compute_class_distance(self, features: Features, label: int) -> float:
        """Return the distance in descriptor space to the nearest exemplar of the class `label`."""


def require_embedder(classifier: object) -> Embedder:
    """Return `classifier` as an `Embedder`, or raise TypeError."""
    if not isinstance(classifier, Embedder):
        raise TypeError(f"classifier must be an Embedder, got {type(classifier)}")
    return classifier


def require_explainer(classifier: object) -> LinearExplainer:
    """Return `classifier` as a `LinearExplainer`, or raise TypeError."""
    if not isinstance(classifier, LinearExplainer):
        raise TypeError(f"classifier must be a LinearExplainer, got {type(classifier)}")
    return classifier
