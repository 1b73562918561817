"""The validation of a training set: its held-out accuracy, suspect samples, and a setting that would help."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from shapescope.core.classifiers.novelty import NOISE_DISTANCE, subsample_features
from shapescope.core.data.duplicates import count_duplicates, find_originals, merge_duplicate_groups
from shapescope.core.data.samples import Sample, encode_labels
from shapescope.core.data.splits import make_group_folds
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.evaluation.cross_validation import EvaluationResult, SplitEvaluator
from shapescope.core.methods.composite_descriptor import COMPOSITE_NAME
from shapescope.core.methods.feature_table import FeatureCache, FeatureTable
from shapescope.core.methods.registry import Method
from shapescope.core.model.training import create_trainer
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.progress import ProgressCallback, ignore_progress

FOLD_COUNT = 5
MISLABEL_CONFIDENCE = 0.8  # the score for another class above which a label is suspect
MISLABEL_MIN_RECALL = 0.6  # below it the whole class is confused, and no single sample is reported
OUTLIER_DISTANCE_RATIO = 2.5  # to the median distance of a class's own samples
MIN_REFERENCE_COUNT = 5  # samples that a class needs for that median
MAX_REFERENCE_COUNT = 200  # samples of a class to which distances are measured
SUGGESTIBLE_SETTINGS = ("upright", "sized", "appearance")
MAX_TRIAL_PAIR_COUNT = 3  # the most confused pairs of classes, on which those settings are tried
MAX_TRIAL_SAMPLES_PER_CLASS = 40
MIN_TRIAL_ERROR_COUNT = 3  # between the two classes of a pair
MIN_TRIAL_ERROR_RATE = 1 / 8
MIN_ERROR_REDUCTION = 5  # the factor by which a suggested setting divides the error count


class SettingSuggestion(NamedTuple):
    """A boolean setting, and two classes that it would separate."""

    setting: str
    classes: tuple[str, str]


@dataclass(frozen=True, eq=False)
class ValidationReport:
    """The findings of `validate_training_set`. Samples are given by their indices in the training set."""

    result: EvaluationResult | None  # of `fast` on held-out groups; None if there is no unbiased estimate
    single_group_classes: list[str]  # classes that need a second group
    mislabelled: dict[int, str]  # the class that each suspect sample resembles
    outliers: list[int]  # unlike any class, as a badly segmented sample is
    suggestion: SettingSuggestion | None
    duplicate_count: int = 0  # samples that copy another, and were tested in its group


class _CrossValidationRun(NamedTuple):
    result: EvaluationResult
    confidences: Array  # (test_count,)
    labels: Array  # (sample_count,)
    vectors: Array  # (sample_count, subsampled_size), for distances in descriptor space


def validate_training_set(
    training_set: TrainingSet,
    progress: ProgressCallback = ignore_progress,
    feature_cache: FeatureCache | None = None,
) -> ValidationReport:
    """Cross-validate `fast` on the groups of `training_set`, which needs at least one sample."""
    original_indices = find_originals(
        training_set.samples,
        compare_crops=training_set.settings.appearance,
        size_unit=training_set.size_basis.unit,
    )
    samples = merge_duplicate_groups(training_set.samples, original_indices)
    training_set = replace(training_set, samples=tuple(samples))
    run = _cross_validate(training_set, progress, feature_cache)
    class_count = len(training_set.predictable_classes)
    single_group_classes = _find_single_group_classes(training_set, run.result)
    distance_ratios = _compute_distance_ratios(run.vectors, run.labels, class_count)
    mislabelled = _find_mislabelled_samples(run, distance_ratios)
    outliers = [
        index
        for index, label in enumerate(run.labels)
        if index not in mislabelled and distance_ratios[index, label] > OUTLIER_DISTANCE_RATIO
    ]
    is_unbiased = not single_group_classes and class_count > 1
    return ValidationReport(
        result=run.result if is_unbiased else None,
        single_group_classes=single_group_classes,
        mislabelled=mislabelled,
        outliers=outliers,
        suggestion=_suggest_setting(training_set, run.result, progress),
        duplicate_count=count_duplicates(original_indices),
    )


def _cross_validate(
    training_set: TrainingSet, progress: ProgressCallback, feature_cache: FeatureCache | None
) -> _CrossValidationRun:
    classes = training_set.predictable_classes
    trainer = create_trainer(training_set, Method.FAST)
    table = FeatureTable(training_set.samples, trainer.extractors, progress, feature_cache)
    labels, groups = encode_labels(training_set.samples, classes)
    inherited_labels = [label for label, name in enumerate(classes) if name in training_set.class_mapping]
    groups = _subdivide_single_groups(labels, groups, inherited_labels)
    splits = []
    for fold in make_group_folds(labels, groups, FOLD_COUNT):
        # A class that lies wholly in this fold cannot be tested, so it stays in training.
        testable_labels = [*np.delete(labels, fold), *inherited_labels]
        splits.append(fold[np.isin(labels[fold], testable_labels)])
    evaluator = SplitEvaluator(trainer, table, classes, labels, groups, inherited_labels)
    result, confidences = evaluator.evaluate_splits(splits, progress)
    vectors = subsample_features(table.columns[COMPOSITE_NAME][:, 0])
    return _CrossValidationRun(result, confidences, labels, vectors)


def _subdivide_single_groups(labels: Array, groups: Array, inherited_labels: list[int]) -> Array:
    """Split each class with only one group into `FOLD_COUNT` groups of consecutive samples.

    Parts of one recording give no unbiased accuracy, but they do reveal suspect samples and confusions.
    """
    groups = groups.copy()
    for label in np.setdiff1d(labels, inherited_labels):
        rows = np.flatnonzero(labels == label)
        if len(np.unique(groups[rows])) == 1:
            groups[rows] = groups.max() + 1 + np.arange(len(rows)) * FOLD_COUNT // len(rows)
    return groups


def _find_single_group_classes(training_set: TrainingSet, result: EvaluationResult) -> list[str]:
    tested_classes = result.recalls.keys()
    names = []
    for name, samples in training_set.samples_by_class.items():
        if not samples or name in training_set.class_mapping:
            continue
        if name not in tested_classes or len({sample.group for sample in samples}) < 2:
            names.append(name)
    return names


def _compute_distance_ratios(vectors: Array, labels: Array, class_count: int) -> Array:
    """Return each sample's distance to each class, relative to the median of that class's own samples.

    The distance to a class is the first decile of the distances to its samples. The result has the shape
    (sample_count, class_count), and is 0 for a class with fewer than `MIN_REFERENCE_COUNT` samples.
    """
    ratios = np.zeros((len(labels), class_count))
    for label in np.flatnonzero(np.bincount(labels) >= MIN_REFERENCE_COUNT):
        references = vectors[labels == label]
        references = references[:: len(references) // MAX_REFERENCE_COUNT + 1]
        rank = len(references) // 10 + 1
        pairwise_distances = scipy.spatial.distance.cdist(vectors, references)
        distances = NOISE_DISTANCE + np.partition(pairwise_distances, rank, axis=1)[:, rank]
        ratios[:, label] = distances / np.median(distances[labels == label])
    return ratios


def _find_mislabelled_samples(run: _CrossValidationRun, distance_ratios: Array) -> dict[int, str]:
    """Find the samples that are confidently predicted as another class, and are typical of it."""
    result = run.result
    recalls = result.recalls
    is_confident_error = (result.predicted_labels != result.true_labels) & (
        run.confidences > MISLABEL_CONFIDENCE
    )
    mislabelled = {}
    for position in np.flatnonzero(is_confident_error):
        sample_index = int(result.sample_indices[position])
        predicted_label = result.predicted_labels[position]
        is_typical = distance_ratios[sample_index, predicted_label] < OUTLIER_DISTANCE_RATIO
        if is_typical and recalls[result.classes[result.true_labels[position]]] >= MISLABEL_MIN_RECALL:
            mislabelled[sample_index] = result.classes[predicted_label]
    return mislabelled


def _suggest_setting(
    training_set: TrainingSet, result: EvaluationResult, progress: ProgressCallback
) -> SettingSuggestion | None:
    """Try each setting that is off on the most confused pairs of classes."""
    values = training_set.settings.to_dict()
    candidates = [key for key in SUGGESTIBLE_SETTINGS if not values[key]]
    if training_set.base or not candidates:  # a pretrained base keeps its settings
        return None
    error_counts = np.triu(result.confusion_matrix + result.confusion_matrix.T, 1)
    for flat_index in np.argsort(-error_counts, axis=None, kind="stable")[:MAX_TRIAL_PAIR_COUNT]:
        if error_counts.flat[flat_index] < MIN_TRIAL_ERROR_COUNT:
            break
        progress("Trying settings", 0, 1)
        first_label, second_label = divmod(flat_index, len(error_counts))
        pair = (result.classes[first_label], result.classes[second_label])
        if setting := _find_separating_setting(training_set, pair, candidates):
            return SettingSuggestion(setting, pair)
    return None


def _find_separating_setting(
    training_set: TrainingSet, pair: tuple[str, str], candidates: list[str]
) -> str | None:
    samples: list[Sample] = []
    for name in pair:
        class_samples = training_set.samples_by_class[name]
        samples += class_samples[:: len(class_samples) // MAX_TRIAL_SAMPLES_PER_CLASS + 1]
    subset = TrainingSet(pair, tuple(samples), training_set.settings)
    baseline_error_count = _count_errors(subset)
    if baseline_error_count < max(MIN_TRIAL_ERROR_COUNT, MIN_TRIAL_ERROR_RATE * len(samples)):
        return None
    max_error_count = baseline_error_count / MIN_ERROR_REDUCTION
    trials = [(_count_errors(subset, f"{key}=on"), key) for key in candidates if key != "appearance"]
    if trials and min(trials)[0] <= max_error_count:
        return min(trials)[1]
    # It comes last, since it makes the model store photographs.
    can_use_crops = "appearance" in candidates and {sample.label for sample in samples if sample.crop} == {
        *pair
    }
    if can_use_crops and _count_errors(subset, "appearance=on") <= max_error_count:
        return "appearance"
    return None


def _count_errors(training_set: TrainingSet, *assignments: str) -> int:
    settings = training_set.settings.with_assignments(assignments)
    result = _cross_validate(training_set.with_settings(settings), ignore_progress, None).result
    return int(np.count_nonzero(result.true_labels != result.predicted_labels))
