"""Training of a shipped classifier with negatives, and calibration of its verifier."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from shapescope.core.classifiers.calibration import (
    Calibration,
    fit_inverse_temperature,
    fit_unknown_threshold,
)
from shapescope.core.classifiers.lda import LdaProjection
from shapescope.core.classifiers.novelty import NoveltyDetector, subsample_features
from shapescope.core.classifiers.verifier import CUE_COUNT, Verifier
from shapescope.core.data.samples import encode_labels
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.io.images import make_natural_sort_key
from shapescope.core.methods.base import Classifier
from shapescope.core.methods.best import BestClassifier, BestTrainer
from shapescope.core.methods.composite_descriptor import COMPOSITE_NAME, get_composite_descriptor
from shapescope.core.methods.fast import FastTrainer
from shapescope.core.methods.feature_table import FeatureTable, select_whole_copies
from shapescope.core.methods.open_set import (
    LdaClassifier,
    LdaTrainer,
    ProjectionFitter,
    compute_open_set_novelty,
)
from shapescope.core.methods.registry import DEFAULT_METHODS, Method
from shapescope.core.model.model import UNTITLED_ORIGIN, Model
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.progress import ignore_progress, map_in_threads
from shapescope.trained.metric_learning import fit_proxy_projection
from shapescope.trained.partition import NEGATIVE_LABEL, Part, PartitionedSamples

NEGATIVE = -1  # in an array of labels
BACKGROUND_CLASS_COUNT = 24
MAX_LDA_CLASS_COUNT = 20  # with more classes, a metric that is trained by gradient descent is better
MIN_ROUNDED_SIZE = 50_000  # entries
ROUNDING_STEP = 2**12  # units in the last place, which leaves 12 significant bits
PROXY_EVIDENCE_SCALE = 0.8  # chosen by adding six other Quick, Draw! classes, from five drawings each
CUE_SCALE = 10.0  # standard deviations; a large scale leaves the cues' weights nearly unregularised
# On the unknown threshold of the classes that a user adds, which meet other pens and cameras than the data's.
ADDED_CLASS_THRESHOLD_FACTOR = 1.5


class _ShippedBestTrainer(BestTrainer):
    max_landmark_count = 1600  # which keeps a model of 100 classes under 15 MB


TRAINER_TYPES: dict[Method, type[LdaTrainer]] = {Method.FAST: FastTrainer, Method.BEST: _ShippedBestTrainer}


def fit_with_negatives(
    method: Method, settings: Settings, table: FeatureTable, rows: Array, labels: Array
) -> LdaClassifier:
    """Fit an uncalibrated classifier whose last classes are clusters of the `NEGATIVE` samples."""
    class_count = labels.max() + 1
    is_negative = labels == NEGATIVE
    negative_vectors = subsample_features(table.columns[COMPOSITE_NAME][:, 0])[rows[is_negative]]
    clusters = KMeans(BACKGROUND_CLASS_COUNT, n_init=1, random_state=0).fit_predict(negative_vectors)
    all_labels = labels.copy()
    all_labels[is_negative] = class_count + clusters
    fit_projection: ProjectionFitter = LdaProjection.fit
    evidence_scale = 1.0
    if class_count > MAX_LDA_CLASS_COUNT:
        evidence_scale = PROXY_EVIDENCE_SCALE
        hole_entries = get_composite_descriptor(settings).slices["holes"]
        fit_projection = partial(
            fit_proxy_projection, background_start=class_count, hole_entries=hole_entries
        )
    trainer = TRAINER_TYPES[method]((), settings, fit_projection)
    classifier = trainer.fit(table, rows, all_labels, np.arange(len(rows)), calibrate=False)
    assert isinstance(classifier, LdaClassifier)
    exemplars = classifier.novelty_detector.exemplars
    detector = NoveltyDetector(exemplars[:class_count], np.concatenate(exemplars[class_count:]))
    return replace(classifier, novelty_detector=detector, evidence_scale=evidence_scale)


def calibrate_classifier(
    classifier: LdaClassifier, table: FeatureTable, rows: Array, labels: Array, named_fraction: float
) -> LdaClassifier:
    """Fit the temperature and the verifier to held-out `rows`.

    `named_fraction` of the correctly ranked samples among them are not called unknown.
    """
    evidence_rows = []
    cue_rows = []
    novelties = []
    for row in rows:
        features = table.get_row(row)
        all_evidence = classifier.compute_evidence_with_background(features)
        evidence = all_evidence[: classifier.class_count]
        evidence_rows.append(evidence)
        cue_rows.append(classifier.compute_cues(features, all_evidence, int(evidence.argmax())))
        novelties.append(compute_open_set_novelty(classifier, features, evidence, is_calibrated=True))
    evidence = np.array(evidence_rows, float)
    top_labels = evidence.argmax(axis=1)
    is_positive = labels != NEGATIVE
    is_correct = top_labels == labels
    calibration = Calibration(
        fit_inverse_temperature(
            evidence[is_positive], labels[is_positive], classifier.calibration.inverse_temperature
        ),
        ADDED_CLASS_THRESHOLD_FACTOR * fit_unknown_threshold(np.array(novelties)[is_correct]),
    )
    is_used = is_correct | ~is_positive
    verifier = _fit_verifier(
        np.array(cue_rows)[is_used],
        top_labels[is_used],
        is_correct[is_used],
        classifier.class_count,
        named_fraction,
    )
    return replace(classifier, calibration=calibration, verifier=verifier)


def _fit_verifier(
    cues: Array, top_labels: Array, is_correct: Array, class_count: int, named_fraction: float
) -> Verifier:
    scales = CUE_SCALE / cues.std(axis=0)
    inputs = np.hstack(((cues - cues.mean(axis=0)) * scales, np.eye(class_count)[top_labels]))
    regression = LogisticRegression(alpha=3, class_weight="balanced", max_iter=1000).fit(inputs, is_correct)
    weights = regression.coef_[0, :CUE_COUNT] * scales
    biases = regression.coef_[0, CUE_COUNT:]
    log_odds = cues @ weights + biases[top_labels]
    return Verifier(weights, biases - np.quantile(log_odds[is_correct], 1 - named_fraction))


class TrainedModels(NamedTuple):
    """Two models without samples or mean outlines."""

    evaluated: Model  # trained without the test part, for the model card
    shipped: Model  # trained with it


def train_models(
    data: PartitionedSamples,
    settings: Settings,
    named_fractions: Mapping[Method, float],
    adjust_best: Callable[[BestClassifier, list[str]], BestClassifier] = lambda classifier, _: classifier,
) -> TrainedModels:
    """Train and calibrate `fast` and `best`.

    See `calibrate_classifier` for `named_fractions`. `adjust_best` receives `best` and the class names,
    before calibration.
    """
    samples = [sample for sample, _ in data]
    classes = sorted({sample.label for sample in samples} - {NEGATIVE_LABEL}, key=make_natural_sort_key)
    labels, _ = encode_labels(samples, [NEGATIVE_LABEL, *classes])
    labels += NEGATIVE
    table = FeatureTable(samples, BestTrainer((), settings).extractors, ignore_progress)
    if settings.only_hands:  # a hand with a finger hidden is of another class
        table.columns = {name: select_whole_copies(column) for name, column in table.columns.items()}
    calibration_rows = np.flatnonzero([part == Part.CALIBRATION for _, part in data])
    training_set = TrainingSet(tuple(classes), (), settings)

    def train_model(*parts: Part) -> Model:
        rows = np.flatnonzero([part in parts for _, part in data])

        def train_classifier(method: Method) -> Classifier:
            classifier = _reduce_precision(fit_with_negatives(method, settings, table, rows, labels[rows]))
            if isinstance(classifier, BestClassifier):
                classifier = adjust_best(classifier, classes)
            return calibrate_classifier(
                classifier, table, calibration_rows, labels[calibration_rows], named_fractions[method]
            )

        classifiers = map_in_threads("Learning", train_classifier, DEFAULT_METHODS, ignore_progress)
        return Model(
            UNTITLED_ORIGIN,
            classes,
            training_set,
            np.zeros(0),
            dict(zip(DEFAULT_METHODS, classifiers, strict=True)),
        )

    return TrainedModels(train_model(Part.TRAINING), train_model(Part.TRAINING, Part.TEST))


def _reduce_precision(classifier: LdaClassifier) -> LdaClassifier:
    """Zero the low bits of the large float32 arrays, so that the model file compresses to about half."""
    arrays = dict(classifier.arrays)
    for name, array in arrays.items():
        if array.dtype == np.float32 and array.size > MIN_ROUNDED_SIZE:
            bits = np.ascontiguousarray(array).view(np.uint32)
            arrays[name] = ((bits + ROUNDING_STEP // 2) // ROUNDING_STEP * ROUNDING_STEP).view(np.float32)
    return replace(
        classifier.from_arrays(classifier.settings, arrays), evidence_scale=classifier.evidence_scale
    )
