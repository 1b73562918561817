"""Fitting and restoring the classifiers and the mean outlines of a training set."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from shapescope.core.data.samples import Sample, encode_labels
from shapescope.core.data.training_set import PretrainedBase, TrainingSet
from shapescope.core.geometry.mean_outline import (
    MAX_CANDIDATE_COUNT,
    MEAN_OUTLINE_POINT_COUNT,
    compute_mean_outline,
)
from shapescope.core.methods.base import Classifier, NamedArrays, Trainer
from shapescope.core.methods.feature_table import Extractors, FeatureCache, FeatureTable
from shapescope.core.methods.incremental import IncrementalClassifier, IncrementalTrainer
from shapescope.core.methods.protocols import OpenSetClassifier
from shapescope.core.methods.registry import (
    CLASSIFIER_TYPES,
    OPEN_SET_CLASSIFIER_TYPES,
    TRAINER_TYPES,
    Method,
)
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.errors import ShapescopeError
from shapescope.core.utils.progress import ProgressCallback, map_in_threads

# What restoring or using a classifier raises if an array is missing or has the wrong shape.
MALFORMED_ARRAY_ERRORS = (LookupError, TypeError, ValueError)


def create_trainer(training_set: TrainingSet, method: Method) -> Trainer:
    """Create the trainer of `method`, which is incremental if the training set has a pretrained base."""
    settings = training_set.size_basis.resolved_settings
    if training_set.base is None:
        return TRAINER_TYPES[method](training_set.samples, settings)
    try:
        base_classifier = _restore_base_classifier(training_set.base, method, settings)
    except MALFORMED_ARRAY_ERRORS as error:
        raise ShapescopeError(
            f"The base {training_set.base.name} is damaged: export the model's samples, and train it again."
        ) from error
    return IncrementalTrainer(base_classifier, training_set.class_mapping, training_set.predictable_classes)


def fit_classifiers(
    training_set: TrainingSet,
    methods: Sequence[Method],
    progress: ProgressCallback,
    feature_cache: FeatureCache | None,
) -> dict[Method, Classifier]:
    """Fit `methods` in parallel, on one shared `FeatureTable`."""
    progress("Preparing", 0, 1)
    trainers = [create_trainer(training_set, method) for method in methods]
    extractors: Extractors = {}
    for trainer in trainers:
        extractors |= trainer.extractors
    table = FeatureTable(training_set.samples, extractors, progress, feature_cache)
    rows = np.arange(table.sample_count)
    labels, groups = encode_labels(training_set.samples, training_set.predictable_classes)
    classifiers = map_in_threads(
        "Learning", lambda trainer: trainer.fit(table, rows, labels, groups), trainers, progress
    )
    return dict(zip(methods, classifiers, strict=True))


def restore_classifiers(
    training_set: TrainingSet, fitted_arrays: Mapping[str, NamedArrays]
) -> dict[Method, Classifier]:
    """Restore the classifiers whose arrays were fitted to `training_set`.

    A method with incomplete arrays is left out, like one with none, so that it is refitted from the samples.
    """
    classifiers = {}
    for method in Method:
        if method in fitted_arrays:
            with suppress(*MALFORMED_ARRAY_ERRORS):
                classifiers[method] = _restore_classifier(training_set, method, fitted_arrays[method])
    return classifiers


def compute_class_outlines(training_set: TrainingSet, max_sample_count: int = MAX_CANDIDATE_COUNT) -> Array:
    """Compute the mean outline of each predictable class. An inherited class keeps that of the base.

    Parameters
    ----------
    training_set : TrainingSet
    max_sample_count : int
        The number of evenly spaced samples of a class that are averaged, at most.

    Returns
    -------
    ndarray of shape (class_count, 2, MEAN_OUTLINE_POINT_COUNT, 2), float32
        The results of `compute_mean_outline`.
    """
    outlines = []
    for name in training_set.predictable_classes:
        if training_set.base and name in training_set.class_mapping:
            outlines.append(training_set.base.mean_outlines[training_set.class_mapping.index(name)])
        else:
            samples = training_set.samples_by_class[name]
            stride = math.ceil(len(samples) / max_sample_count)
            outlines.append(_compute_cached_mean_outline(tuple(samples[::stride])))
    return np.array(outlines, np.float32).reshape(-1, 2, MEAN_OUTLINE_POINT_COUNT, 2)


@lru_cache(512)
def _compute_cached_mean_outline(samples: tuple[Sample, ...]) -> Array:
    return compute_mean_outline([sample.decode_shape() for sample in samples])


def _restore_classifier(training_set: TrainingSet, method: Method, arrays: NamedArrays) -> Classifier:
    settings = training_set.size_basis.resolved_settings
    if training_set.base is None:
        return CLASSIFIER_TYPES[method].restore(settings, arrays)
    base_classifier = _restore_base_classifier(training_set.base, method, settings)
    return IncrementalClassifier.from_arrays(base_classifier, arrays)


def _restore_base_classifier(base: PretrainedBase, method: Method, settings: Settings) -> OpenSetClassifier:
    return OPEN_SET_CLASSIFIER_TYPES[method].from_arrays(settings, base.fitted_arrays[method])
