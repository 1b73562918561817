"""The accuracy of a method on held-out samples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shapescope.core.classifiers.prediction import UNKNOWN_CAPTION
from shapescope.core.data.dataset_layout import DatasetEntry
from shapescope.core.data.samples import Sample, encode_classes
from shapescope.core.data.size_basis import SizeBasis
from shapescope.core.evaluation.prediction_time import measure_prediction_time
from shapescope.core.methods.base import Classifier, Trainer
from shapescope.core.methods.feature_table import FeatureTable, disable_augmentation
from shapescope.core.methods.registry import TRAINER_TYPES, Method
from shapescope.core.model.model import Model
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.progress import ProgressCallback, ignore_progress, map_in_threads

NO_SHAPE_INDEX = -1  # the predicted label of an image in which no shape was found
UNKNOWN_INDEX = -2  # that of a shape that a model rejected; a cross-validation rejects none


class ClassConfusion(NamedTuple):
    """How often the samples of one class were predicted as another."""

    true_class: str
    predicted_class: str
    error_count: int


class SampleError(NamedTuple):
    """How often one sample got the same wrong prediction."""

    sample_index: int
    predicted_class: str
    error_count: int


@dataclass(frozen=True, eq=False)
class EvaluationResult:
    """The predictions of a cross-validation. Each array has an entry for every test of a sample."""

    classes: list[str]
    split_indices: Array
    sample_indices: Array
    true_labels: Array
    predicted_labels: Array  # or `NO_SHAPE_INDEX` or `UNKNOWN_INDEX`

    @property
    def accuracy(self) -> float:
        """The fraction of all tests that were correct."""
        return float(np.mean(self.true_labels == self.predicted_labels))

    @property
    def accuracy_std(self) -> float:
        """The standard deviation of the splits' accuracies, or 0 if every split tests a single sample."""
        test_counts = np.bincount(self.split_indices)
        if test_counts.max() <= 1:
            return 0.0
        correct_counts = np.bincount(self.split_indices, self.true_labels == self.predicted_labels)
        is_tested = test_counts > 0
        return float(np.std(correct_counts[is_tested] / test_counts[is_tested]))

    @cached_property
    def confusion_matrix(self) -> Array:
        """The confusion matrix, indexed [true, predicted], without the tests that gave no class."""
        counts = np.zeros((len(self.classes), len(self.classes)), int)
        has_class = self.predicted_labels >= 0
        np.add.at(counts, (self.true_labels[has_class], self.predicted_labels[has_class]), 1)
        return counts

    @property
    def recalls(self) -> dict[str, float]:
        """The recall of each class that was tested."""
        test_counts = np.bincount(self.true_labels).tolist()
        return {
            self.classes[label]: int(self.confusion_matrix[label, label]) / test_count
            for label, test_count in enumerate(test_counts)
            if test_count
        }

    def get_class_name(self, label: int) -> str:
        """Return the name of a predicted label, which may be `NO_SHAPE_INDEX` or `UNKNOWN_INDEX`."""
        if label == UNKNOWN_INDEX:
            return UNKNOWN_CAPTION
        return "no shape" if label == NO_SHAPE_INDEX else self.classes[label]

    def find_top_confusions(self, max_count: int) -> list[ClassConfusion]:
        """Return the most frequent confusions, in descending order."""
        confusions = [
            ClassConfusion(
                self.classes[true], self.classes[predicted], int(self.confusion_matrix[true, predicted])
            )
            for true, predicted in np.argwhere(self.confusion_matrix)
            if true != predicted
        ]
        confusions.sort(key=lambda confusion: -confusion.error_count)
        return confusions[:max_count]

    def find_top_errors(self, max_count: int) -> list[SampleError]:
        """Return the most frequent wrong predictions of single samples, in descending order."""
        is_wrong = self.true_labels != self.predicted_labels
        sample_indices = self.sample_indices[is_wrong].tolist()
        predicted_labels = self.predicted_labels[is_wrong].tolist()
        error_counts = Counter(zip(sample_indices, predicted_labels, strict=True))
        return [
            SampleError(sample_index, self.get_class_name(label), error_count)
            for (sample_index, label), error_count in error_counts.most_common(max_count)
        ]


class _SplitPredictions(NamedTuple):
    sample_indices: Array
    predicted_labels: Array
    confidences: Array


@dataclass(frozen=True, eq=False)
class SplitEvaluator:
    """The cross-validation loop: it fits without the samples of each split, and then predicts them.

    Attributes
    ----------
    trainer : Trainer
    table : FeatureTable
    classes : list of str
    labels, groups : ndarray of shape (entry_count,), int
        Entries beyond the rows of `table` are images without a shape, which are always missed.
    inherited_labels : sequence of int
        The classes that an incremental trainer can predict without a training sample.
    """

    trainer: Trainer
    table: FeatureTable
    classes: list[str]
    labels: Array
    groups: Array
    inherited_labels: Sequence[int] = ()

    def evaluate_splits(
        self, splits: Sequence[Array], progress: ProgressCallback, test_table: FeatureTable | None = None
    ) -> tuple[EvaluationResult, Array]:
        """Test each split, except for its samples whose class is left without a training sample.

        Parameters
        ----------
        splits : sequence of ndarray
            The test indices of each split.
        progress : ProgressCallback
        test_table : FeatureTable, optional
            Replaces the features of `table` for testing.

        Returns
        -------
        result : EvaluationResult
        confidences : ndarray of shape (test_count,)
            The top score of each test.
        """

        def predict_split(test_indices: Array) -> _SplitPredictions:
            return self._predict_split(test_indices, test_table or self.table)

        predictions = list(map_in_threads("Testing", predict_split, splits, progress))
        sample_indices = np.concatenate([split.sample_indices for split in predictions])
        result = EvaluationResult(
            self.classes,
            split_indices=np.arange(len(splits)).repeat([len(split.sample_indices) for split in predictions]),
            sample_indices=sample_indices,
            true_labels=self.labels[sample_indices],
            predicted_labels=np.concatenate([split.predicted_labels for split in predictions]),
        )
        return result, np.concatenate([split.confidences for split in predictions])

    def find_training_rows(self, test_indices: Array) -> Array:
        """Return the rows of `table` that are not among `test_indices`."""
        return np.setdiff1d(np.arange(self.table.sample_count), test_indices)

    def fit_classifier(self, rows: Array, *, calibrate: bool) -> Classifier:
        """Fit to `rows`. The classifier's scores cover only their classes and the inherited ones."""
        compact_labels = np.searchsorted(self._find_predictable_labels(rows), self.labels[rows])
        return self.trainer.fit(self.table, rows, compact_labels, self.groups[rows], calibrate=calibrate)

    def _find_predictable_labels(self, rows: Array) -> Array:
        return np.union1d(self.labels[rows], np.array(self.inherited_labels, int))

    def _predict_split(self, test_indices: Array, test_table: FeatureTable) -> _SplitPredictions:
        rows = self.find_training_rows(test_indices)
        predictable_labels = self._find_predictable_labels(rows)
        is_predictable = np.isin(self.labels[test_indices], predictable_labels)
        indices = test_indices[is_predictable | (test_indices >= self.table.sample_count)]
        predicted_labels = np.full(len(indices), NO_SHAPE_INDEX)
        confidences = np.zeros(len(indices))
        has_shape = indices < self.table.sample_count
        if has_shape.any():
            classifier = self.fit_classifier(rows, calibrate=False)
            for position in np.flatnonzero(has_shape):
                scores, _ = classifier.predict_scores(test_table.get_row(indices[position]))
                predicted_labels[position] = predictable_labels[scores.argmax()]
                confidences[position] = scores.max()
        return _SplitPredictions(indices, predicted_labels, confidences)


class CrossValidator:
    """Evaluates one method on a data set, whose features are computed once for all splits.

    Only a codebook or a PCA is fitted to all samples, and it reads no label.

    Parameters
    ----------
    samples : sequence of Sample
    method : str
    settings : Settings
    progress : ProgressCallback
    entries_without_shape : sequence of DatasetEntry
        Images in which no shape was found. Their indices follow those of `samples`, and each of their
        tests counts as an error.

    Attributes
    ----------
    classes : list of str
    labels, groups : ndarray of shape (len(samples) + len(entries_without_shape),), int
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        method: str,
        settings: Settings,
        progress: ProgressCallback = ignore_progress,
        *,
        entries_without_shape: Sequence[DatasetEntry] = (),
    ) -> None:
        self._samples = samples
        self._method = Method(method)
        self._size_basis = SizeBasis(samples, settings)
        self._progress = progress
        entries: list[Sample | DatasetEntry] = [*samples, *entries_without_shape]
        self.classes, self.labels, self.groups = encode_classes(entries)
        progress("Preparing", 0, 1)
        trainer = TRAINER_TYPES[self._method](samples, self._size_basis.resolved_settings)
        table = FeatureTable(samples, trainer.extractors, progress)
        self._evaluator = SplitEvaluator(trainer, table, self.classes, self.labels, self.groups)

    def evaluate_splits(
        self, splits: Sequence[Array], test_samples: Sequence[Sample] | None = None
    ) -> EvaluationResult:
        """Train without each split's samples, and test on them.

        Parameters
        ----------
        splits : sequence of ndarray
            The test indices of each split.
        test_samples : sequence of Sample, optional
            A perturbed counterpart of each sample, which is tested in its place.
        """
        test_table = None
        if test_samples is not None:
            extractors = disable_augmentation(self._evaluator.trainer.extractors)
            test_table = FeatureTable(test_samples, extractors, self._progress)
        result, _ = self._evaluator.evaluate_splits(splits, self._progress, test_table)
        return result

    def measure_prediction_time(self, test_indices: Array) -> float:
        """Return the median seconds that the classifier of one split takes for a shape."""
        rows = self._evaluator.find_training_rows(test_indices)
        return measure_prediction_time(self._evaluator.fit_classifier(rows, calibrate=False), self._samples)

    def fit_split_model(self, test_indices: Array) -> Model:
        """Return a calibrated model that repeats the predictions of one split."""
        rows = self._evaluator.find_training_rows(test_indices)
        samples = [self._samples[row] for row in rows]
        settings = self._size_basis.settings
        if SizeBasis(samples, settings).unit != self._size_basis.unit:  # a test sample determined it
            settings = self._size_basis.resolved_settings
        model = Model.train(samples, settings, methods=())
        classifier = self._evaluator.fit_classifier(rows, calibrate=True)
        return replace(model, classifiers={self._method: classifier})
