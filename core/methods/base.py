"""The two halves of every method: a trainer holds its configuration, and a classifier its fitted state."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np

from shapescope.core.classifiers.calibration import (
    Calibration,
    compute_softmax,
    fit_inverse_temperature,
    fit_unknown_threshold,
    iterate_calibration_folds,
)
from shapescope.core.data.samples import Sample
from shapescope.core.descriptors.pixel_crop import crop_pixels
from shapescope.core.descriptors.spec import ObjectCrop
from shapescope.core.geometry.shape import Shape
from shapescope.core.methods.feature_table import Extractors, Features, FeatureTable, list_pixel_columns
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array, ImageArray

MAX_UNSUPERVISED_SAMPLE_COUNT = 700  # to which a codebook or a PCA is fitted
DEFAULT_UNKNOWN_THRESHOLD = 0.09  # a distance in descriptor space, used if no sample could be held out

FALLBACK_PREFIX = "shape only/"  # of the names of a fallback's arrays

type NamedArrays = dict[str, Array]


class ShapeFallback(NamedTuple):
    """What a classifier with the setting `appearance` uses where there are no colours to compare."""

    classifier: Classifier  # of the same samples, without that setting
    has_crop: Array  # (class_count,) bool: whether any sample of the class has a crop


@dataclass(frozen=True, eq=False, kw_only=True)
class Classifier(ABC):
    """The immutable fitted state of a method."""

    settings: Settings
    calibration: Calibration
    fallback: ShapeFallback | None = None

    @property
    @abstractmethod
    def extractors(self) -> Extractors:
        """The extractors of the features that `compute_evidence` reads."""

    @abstractmethod
    def compute_evidence(self, features: Features) -> Array:
        """Return the (class_count,) logits before temperature scaling."""

    @abstractmethod
    def _export_parameters(self) -> NamedArrays:
        """Return the fitted parameters, except the calibration, by their names in a model file."""

    @cached_property
    def arrays(self) -> NamedArrays:
        """The fitted state by its released array names, for model files and other processes only."""
        arrays = self._export_parameters() | {"calibration": self.calibration.to_array()}
        if self.fallback:
            arrays["has_crop"] = self.fallback.has_crop
            arrays |= {
                FALLBACK_PREFIX + name: array for name, array in self.fallback.classifier.arrays.items()
            }
        return arrays

    def compute_features(self, shape: Shape, image: ImageArray | None = None) -> Features:
        """Compute the features of `shape`. Any appearance is that in `image`, or else in `shape.pixels`."""
        pixels = crop_pixels(shape, image) if self._pixel_columns and image is not None else shape.pixels
        crop = ObjectCrop(shape.rectified.completed, pixels)
        return {name: extractor.compute(crop) for name, extractor in self.extractors.items()}

    def select_classifier(self, features: Features) -> Classifier:
        """Return the fallback for an object without colours, or shaped like a class without, or else self."""
        if self.fallback is None:
            return self
        classifier, has_crop = self.fallback
        if not any(features[name].any() for name in self._pixel_columns):
            return classifier
        if has_crop.all() or has_crop[classifier.compute_evidence(features).argmax()]:
            return self
        return classifier

    def predict_scores(self, features: Features) -> tuple[Array, float]:
        """Classify one object.

        Returns
        -------
        scores : ndarray of shape (class_count,)
            They sum to 1.
        strangeness : float
            The novelty divided by the unknown threshold. Few known shapes exceed 1.
        """
        classifier = self.select_classifier(features)
        inverse_temperature, threshold = classifier.calibration
        evidence, novelty = classifier.compute_evidence_and_novelty(features, is_calibrated=threshold > 0)
        scores = compute_softmax(evidence.astype(float, copy=False)[None], inverse_temperature)[0]
        return scores, novelty / (threshold or DEFAULT_UNKNOWN_THRESHOLD)

    def compute_evidence_and_novelty(self, features: Features, *, is_calibrated: bool) -> tuple[Array, float]:
        """Return the evidence, and how unlike its top class the object is: 0 for the papers' methods."""
        return self.compute_evidence(features), 0.0

    @cached_property
    def _pixel_columns(self) -> list[str]:
        return list_pixel_columns(self.extractors)


class StandaloneClassifier(Classifier):
    """A classifier that its settings and its own arrays determine, as opposed to one that wraps another."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, settings: Settings, arrays: NamedArrays) -> Self:
        """Restore a classifier from its `arrays`. A missing array raises KeyError."""

    @classmethod
    def restore(cls, settings: Settings, arrays: NamedArrays) -> Self:
        """Restore a classifier as `from_arrays` does, and also any fallback."""
        classifier = cls.from_arrays(settings, arrays)
        if not classifier._pixel_columns:
            return classifier
        fallback_arrays = {
            name.removeprefix(FALLBACK_PREFIX): array
            for name, array in arrays.items()
            if name.startswith(FALLBACK_PREFIX)
        }
        shape_classifier = cls.from_arrays(replace(settings, appearance=False), fallback_arrays)
        return replace(classifier, fallback=ShapeFallback(shape_classifier, arrays["has_crop"]))


class Trainer(Protocol):
    """A configured method. Fitting does not change it, so one trainer serves all splits and threads."""

    @property
    def extractors(self) -> Extractors:
        """The columns that `fit` requires of its table."""

    def fit(
        self, table: FeatureTable, rows: Array, labels: Array, groups: Array, *, calibrate: bool = True
    ) -> Classifier:
        """Fit a classifier to some rows of `table`.

        Parameters
        ----------
        table : FeatureTable
        rows : ndarray of shape (row_count,)
            The indices of the training samples.
        labels, groups : ndarray of shape (row_count,), int
            The class and the group of each of `rows`.
        calibrate : bool
            Whether to fit the calibration on held-out groups, which changes no ranking.
        """


class StandaloneTrainer(ABC):
    """A `Trainer` that fits from scratch, to labels that run from 0 without a gap.

    The constructor runs any unsupervised step, such as fitting a codebook, and reads no label.
    """

    DEFAULT_INVERSE_TEMPERATURE: ClassVar[float]  # used if no sample can be held out

    def __init__(self, samples: Sequence[Sample], settings: Settings) -> None:
        self.settings = settings

    @property
    @abstractmethod
    def extractors(self) -> Extractors:
        """The columns that `fit` requires of its table."""

    def fit(
        self, table: FeatureTable, rows: Array, labels: Array, groups: Array, *, calibrate: bool = True
    ) -> Classifier:
        """Fit a classifier, as `Trainer.fit` specifies."""
        if not list_pixel_columns(self.extractors):
            return self._fit_and_calibrate(table, rows, labels, groups, calibrate=calibrate)
        imputed_table = table.with_imputed_appearance(rows, labels)
        classifier = self._fit_and_calibrate(imputed_table, rows, labels, groups, calibrate=calibrate)
        if not calibrate and table.has_crop.all():  # a cross-validation that would never use the fallback
            return classifier
        shape_trainer = copy.copy(self)  # which shares any unsupervised step
        shape_trainer.settings = replace(self.settings, appearance=False)
        shape_classifier = shape_trainer.fit(table, rows, labels, groups, calibrate=calibrate)
        has_crop = np.bincount(labels, table.has_crop[rows]) > 0
        return replace(classifier, fallback=ShapeFallback(shape_classifier, has_crop))

    def _fit_and_calibrate(
        self, table: FeatureTable, rows: Array, labels: Array, groups: Array, *, calibrate: bool
    ) -> Classifier:
        calibration = Calibration(self.DEFAULT_INVERSE_TEMPERATURE)
        if calibrate:
            calibration = self._fit_calibration(table, rows, labels, groups)
        return self._fit_classifier(table, rows, labels, calibration)

    @abstractmethod
    def _fit_classifier(
        self, table: FeatureTable, rows: Array, labels: Array, calibration: Calibration
    ) -> Classifier: ...

    def _fit_calibration(self, table: FeatureTable, rows: Array, labels: Array, groups: Array) -> Calibration:
        default = Calibration(self.DEFAULT_INVERSE_TEMPERATURE)
        evidence_rows = []
        true_labels = []
        novelties = []  # of the correctly classified samples
        for is_held_out in iterate_calibration_folds(labels, groups):
            classifier = self._fit_classifier(table, rows[~is_held_out], labels[~is_held_out], default)
            for row, label in zip(rows[is_held_out], labels[is_held_out], strict=True):
                features = table.get_relit_row(row)  # so that other lighting is not unknown
                evidence, novelty = classifier.compute_evidence_and_novelty(features, is_calibrated=True)
                evidence_rows.append(evidence)
                true_labels.append(label)
                if evidence.argmax() == label:
                    novelties.append(novelty)
        if not evidence_rows:
            return default
        inverse_temperature = fit_inverse_temperature(
            np.array(evidence_rows, float), np.array(true_labels), default.inverse_temperature
        )
        threshold = fit_unknown_threshold(np.array(novelties)) if any(novelties) else 0.0
        return Calibration(inverse_temperature, threshold)


def select_unsupervised_samples(samples: Sequence[Sample]) -> list[Sample]:
    """Return at most `MAX_UNSUPERVISED_SAMPLE_COUNT` samples, shuffled with a fixed seed."""
    indices = np.random.default_rng(0).permutation(len(samples))[:MAX_UNSUPERVISED_SAMPLE_COUNT]
    return [samples[index] for index in indices]
