"""`bscp` as published: the bag of fragments over its own codebook, and a Crammer-Singer linear SVM."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, override

from shapescope.core.classifiers.calibration import Calibration
from shapescope.core.classifiers.svm import fit_crammer_singer
from shapescope.core.data.samples import Sample
from shapescope.core.descriptors.bag_of_fragments import BagOfFragments, fit_codebook
from shapescope.core.descriptors.codebook import Codebook
from shapescope.core.methods.base import (
    NamedArrays,
    StandaloneClassifier,
    StandaloneTrainer,
    select_unsupervised_samples,
)
from shapescope.core.methods.feature_table import Extractors, FeatureExtractor, Features, FeatureTable
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array


@dataclass(frozen=True, eq=False, kw_only=True)
class BscpClassifier(StandaloneClassifier):
    """The fitted state of `bscp`: a `LinearExplainer`."""

    bag: BagOfFragments
    weights: Array  # (size, class_count)

    @classmethod
    @override
    def from_arrays(cls, settings: Settings, arrays: NamedArrays) -> Self:
        for name in ("components", "words", "weights"):
            if arrays[name].ndim != 2:  # a kernel would fail to compile
                raise ValueError(f"{name} has the shape {arrays[name].shape}, and is no matrix")
        return cls(
            settings=settings,
            calibration=Calibration.from_array(arrays["calibration"]),
            bag=BagOfFragments(settings, Codebook(arrays["components"], arrays["words"])),
            weights=arrays["weights"],
        )

    @override
    def _export_parameters(self) -> NamedArrays:
        codebook = self.bag.codebook
        return {"components": codebook.components, "words": codebook.words, "weights": self.weights}

    @property
    @override
    def extractors(self) -> Extractors:
        return _create_extractors(self.bag)

    @override
    def compute_evidence(self, features: Features) -> Array:
        return features["bscp"] @ self.weights

    def compute_terms(self, features: Features, label: int) -> NamedArrays:
        """See `LinearExplainer`."""
        return {"bag": features["bscp"] * self.weights[:, label]}


class BscpTrainer(StandaloneTrainer):
    """Fits a codebook on construction, and then any number of `BscpClassifier`s over it."""

    DEFAULT_INVERSE_TEMPERATURE = 6.0

    def __init__(self, samples: Sequence[Sample], settings: Settings) -> None:
        super().__init__(samples, settings)
        shapes = [sample.decode_shape() for sample in select_unsupervised_samples(samples)]
        self.bag = BagOfFragments(settings, fit_codebook(shapes, settings))

    @property
    @override
    def extractors(self) -> Extractors:
        return _create_extractors(self.bag)

    @override
    def _fit_classifier(
        self, table: FeatureTable, rows: Array, labels: Array, calibration: Calibration
    ) -> BscpClassifier:
        weights = fit_crammer_singer(table.columns["bscp"][rows, 0], labels, self.settings.alpha)
        return BscpClassifier(settings=self.settings, calibration=calibration, bag=self.bag, weights=weights)


def _create_extractors(bag: BagOfFragments) -> Extractors:
    return {"bscp": FeatureExtractor(lambda crop: bag(crop.shape))}
