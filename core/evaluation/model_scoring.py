"""The accuracy of a finished model on a labelled data set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapescope.core.classifiers.prediction import Prediction
from shapescope.core.data.annotated_shapes import FoundShape
from shapescope.core.data.datasets import Dataset
from shapescope.core.data.duplicates import find_originals
from shapescope.core.data.samples import Sample
from shapescope.core.evaluation.cross_validation import NO_SHAPE_INDEX, UNKNOWN_INDEX, EvaluationResult
from shapescope.core.io.images import make_natural_sort_key
from shapescope.core.model.model import Model
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.errors import ShapescopeError

MAX_LISTED_CLASS_COUNT = 5  # in an error message


@dataclass(frozen=True, eq=False)
class ModelScore:
    """What one method of a model predicted.

    Attributes
    ----------
    result : EvaluationResult
        One split, with the entries of the model's classes. An unknown answer is an error.
    top_class_accuracy : float
        The accuracy if no answer were unknown.
    is_training_sample : ndarray of bool, shape (test_count,)
        Which tests of `result` are of a sample that the model holds, or of a duplicate.
    foreign_classes : list of str
        The classes of the data set that the model lacks.
    foreign_count, rejected_foreign_count : int
        Their samples, and those among them that the model rightly called unknown.
    """

    result: EvaluationResult
    top_class_accuracy: float
    is_training_sample: Array
    foreign_classes: list[str]
    foreign_count: int
    rejected_foreign_count: int

    @property
    def unknown_count(self) -> int:
        """The number of tests whose answer was unknown."""
        return int(np.count_nonzero(self.result.predicted_labels == UNKNOWN_INDEX))

    @property
    def unseen_accuracy(self) -> float | None:
        """The accuracy without the training samples, or None if there are no others."""
        is_correct = (self.result.true_labels == self.result.predicted_labels)[~self.is_training_sample]
        return float(is_correct.mean()) if is_correct.size else None


class ModelScorer:
    """Classifies the shapes of a data set while it is read, as the pipeline would, with their pixels.

    Parameters
    ----------
    model : Model
    methods : sequence of str
        Already fitted, since `classify_shape` runs in several threads.
    strictness : float
        As in `Model.classify`.
    """

    def __init__(self, model: Model, methods: Sequence[str], strictness: float) -> None:
        self._model = model
        self._methods = methods
        self._strictness = strictness
        self._predictions: dict[tuple[str, bytes], dict[str, Prediction]] = {}

    def classify_shape(self, sample: Sample, found: FoundShape) -> None:
        """Store the prediction of each method. This is the `on_shape` of `read_listing`."""
        self._predictions[found.entry.name, sample.png] = {
            method: self._model.classify(found.shape, method, self._strictness, image=found.image)
            for method in self._methods
        }

    def count_notices(self) -> Counter[str]:
        """Count the shapes for which any method gave each `Prediction.notice`."""
        return Counter(
            notice
            for predictions in self._predictions.values()
            for notice in {prediction.notice for prediction in predictions.values()}
            if notice
        )

    def compute_scores(self, dataset: Dataset) -> dict[str, ModelScore]:
        """Score each method. Raise `ShapescopeError` if the model has none of the classes of `dataset`."""
        labels = [entry.label for entry in (*dataset.entries, *dataset.entries_without_shape)]
        check_shared_classes(self._model, labels)
        model_sample_count = len(self._model.samples)
        samples = [*self._model.samples, *dataset.samples] if model_sample_count else []
        originals = (
            find_originals(
                samples, compare_crops=self._model.settings.appearance, size_unit=self._model.size_unit
            )
            if samples
            else []
        )
        is_training_sample = np.zeros(len(labels), bool)
        is_training_sample[np.flatnonzero(np.less(originals[model_sample_count:], model_sample_count))] = True
        return {
            method: self._score_method(method, dataset, labels, is_training_sample)
            for method in self._methods
        }

    def _score_method(
        self, method: str, dataset: Dataset, labels: list[str], is_training_sample: Array
    ) -> ModelScore:
        predictions = [
            self._predictions[entry.name, sample.png][method]
            for entry, sample in zip(dataset.entries, dataset.samples, strict=True)
        ]
        class_indices = {name: index for index, name in enumerate(self._model.classes)}
        top_labels = np.full(len(labels), NO_SHAPE_INDEX)
        top_labels[: len(predictions)] = [prediction.scores.argmax() for prediction in predictions]
        is_unknown = np.zeros(len(labels), bool)
        is_unknown[: len(predictions)] = [prediction.label is None for prediction in predictions]
        is_foreign = np.array([label not in class_indices for label in labels])
        indices = np.flatnonzero(~is_foreign)
        true_labels = np.array([class_indices[labels[index]] for index in indices])
        predicted_labels = np.where(is_unknown, UNKNOWN_INDEX, top_labels)[indices]
        # The result has only the classes that occur, and not all of a large model's.
        used_labels = np.union1d(true_labels, predicted_labels[predicted_labels >= 0])
        result = EvaluationResult(
            [self._model.classes[label] for label in used_labels],
            split_indices=np.zeros_like(indices),
            sample_indices=indices,
            true_labels=np.searchsorted(used_labels, true_labels),
            predicted_labels=np.where(
                predicted_labels < 0, predicted_labels, np.searchsorted(used_labels, predicted_labels)
            ),
        )
        return ModelScore(
            result,
            top_class_accuracy=float(np.mean(top_labels[indices] == true_labels)),
            is_training_sample=is_training_sample[indices],
            foreign_classes=sorted(set(labels) - class_indices.keys(), key=make_natural_sort_key),
            foreign_count=int(np.count_nonzero(is_foreign[: len(predictions)])),
            rejected_foreign_count=int(np.count_nonzero(is_foreign & is_unknown)),
        )


def check_shared_classes(model: Model, labels: Sequence[str]) -> None:
    """Raise `ShapescopeError` if none of `labels` is a class of `model`. An empty label may be any."""
    if all(labels) and set(labels).isdisjoint(model.classes):
        dataset_names = ", ".join(list(dict.fromkeys(labels))[:MAX_LISTED_CLASS_COUNT])
        raise ShapescopeError(
            f"The model {model.name} has none of the data set's classes, such as {dataset_names}: name "
            f"them as it does, such as {', '.join(model.classes[:MAX_LISTED_CLASS_COUNT])}."
        )
