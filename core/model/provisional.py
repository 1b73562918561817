"""Provisional models, which predict for an edited training set at once, until retraining has finished."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapescope.core.data.samples import Sample, encode_labels
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.methods.base import Classifier
from shapescope.core.methods.feature_table import FeatureCache, FeatureTable
from shapescope.core.methods.incremental import IncrementalTrainer, ProvisionalClassifier
from shapescope.core.methods.protocols import OpenSetClassifier
from shapescope.core.methods.registry import DEFAULT_METHODS, Method
from shapescope.core.model.model import UNTITLED_ORIGIN, Model
from shapescope.core.model.training import compute_class_outlines
from shapescope.core.settings import Settings
from shapescope.core.utils.progress import ignore_progress

NEW_SAMPLE_BUDGET = 200  # of all classes together, so that a provisional model is quick to build
MAX_CACHED_SAMPLE_COUNT = 800  # above it, a feature cache is emptied

type ClassMapping = dict[str, str | None]  # the current name of each previous class, or None if deleted


class _TrainingSetChanges(NamedTuple):
    class_mapping: ClassMapping
    new_samples: list[Sample]


class ProvisionalModelBuilder:
    """Adds the edits of a training set incrementally to the last fitted classifiers.

    It caches features, so only one thread may use it.
    """

    def __init__(self) -> None:
        self._feature_caches: dict[Settings, FeatureCache] = {}
        self._seed_model: Model | None = None

    def build_model(self, training_set: TrainingSet, fitted_models: Mapping[Method, Model]) -> Model:
        """Build a model of `training_set` without refitting.

        Parameters
        ----------
        training_set : TrainingSet
        fitted_models : mapping
            For each method, the last model that fitted it. The classifier of an equivalent training set
            is used unchanged. Otherwise only open-set classifiers are carried over.
        """
        classes = training_set.predictable_classes
        mean_outlines = compute_class_outlines(training_set, max_sample_count=1)
        if not classes:
            return Model(UNTITLED_ORIGIN, classes, training_set, mean_outlines)
        fitted_models = {
            method: model for method, model in fitted_models.items() if _has_usable_unit(model, training_set)
        }
        if Method.FAST not in fitted_models:
            seed_model = self._get_seed_model(training_set)
            fitted_models = {**dict.fromkeys(seed_model.classifiers, seed_model), **fitted_models}
        # Methods often share a model, which is then compared once.
        changes = {
            model: _find_changes(model.training_set, training_set) for model in {*fitted_models.values()}
        }
        classifiers: dict[Method, Classifier] = {}
        for method, model in fitted_models.items():
            classifier = model.classifiers[method]
            if model.training_set.is_equivalent_to(training_set):
                classifiers[method] = classifier
            elif isinstance(classifier, OpenSetClassifier):
                classifiers[method] = self._apply_changes(classifier, changes[model], classes)
        # Averaging takes time, so a class that kept its name keeps its previous mean outline.
        fast_model = fitted_models[Method.FAST]
        for index, (previous_name, name) in enumerate(changes[fast_model].class_mapping.items()):
            if name == previous_name:
                mean_outlines[classes.index(previous_name)] = fast_model.mean_outlines[index]
        return Model(UNTITLED_ORIGIN, classes, training_set, mean_outlines, classifiers)

    def _get_seed_model(self, training_set: TrainingSet) -> Model:
        """Return a model to add to before anything is fitted: the pretrained base, or the first sample."""
        seed_set = replace(
            training_set,
            samples=() if training_set.base else training_set.samples[:1],
            settings=training_set.size_basis.resolved_settings,
        )
        if self._seed_model is None or not self._seed_model.training_set.is_equivalent_to(seed_set):
            methods = DEFAULT_METHODS if training_set.base else (Method.FAST,)
            seed_model = Model.from_training_set(seed_set)
            seed_model.fit_methods(*methods)
            self._seed_model = seed_model
        return self._seed_model

    def _apply_changes(
        self, base: OpenSetClassifier, changes: _TrainingSetChanges, classes: list[str]
    ) -> Classifier:
        trainer = IncrementalTrainer(
            base, list(changes.class_mapping.values()), classes, ProvisionalClassifier
        )
        feature_cache = self._feature_caches.setdefault(base.settings, {})
        if len(feature_cache) > MAX_CACHED_SAMPLE_COUNT:
            feature_cache.clear()
        table = FeatureTable(changes.new_samples, trainer.extractors, ignore_progress, feature_cache)
        labels, groups = encode_labels(changes.new_samples, classes)
        return trainer.fit(table, np.arange(table.sample_count), labels, groups)


def _has_usable_unit(model: Model, training_set: TrainingSet) -> bool:
    """Return whether the samples and queries of `training_set` have the unit of size that `model` reads."""
    return model.size_unit in (None, training_set.size_basis.unit)


def _find_changes(previous: TrainingSet, current: TrainingSet) -> _TrainingSetChanges:
    class_mapping = _map_classes(previous, current)
    return _TrainingSetChanges(class_mapping, _select_new_samples(previous, current, class_mapping))


def _map_classes(previous: TrainingSet, current: TrainingSet) -> ClassMapping:
    """Map each previous class to the current class with its base class, or else with most of its samples."""
    inherited = {}
    if previous.base is current.base:
        pairs = zip(previous.class_mapping, current.class_mapping, strict=False)
        inherited = {previous_name: name for previous_name, name in pairs if name is not None}
    current_labels = {(sample.group, sample.png): sample.label for sample in current.samples}

    def find_majority_class(previous_name: str) -> str | None:
        samples = previous.samples_by_class[previous_name]
        votes = Counter(current_labels.get((sample.group, sample.png)) for sample in samples)
        return max(filter(None, votes), key=lambda name: votes[name], default=None)

    return {name: inherited.get(name) or find_majority_class(name) for name in previous.predictable_classes}


def _select_new_samples(
    previous: TrainingSet, current: TrainingSet, class_mapping: ClassMapping
) -> list[Sample]:
    """Return each class's newest samples that were not fitted under their current class."""
    fitted = {
        (class_mapping[sample.label], sample.get_feature_key(with_crop=True)) for sample in previous.samples
    }
    new_by_class = []
    for name, samples in current.samples_by_class.items():
        new_samples = [
            sample for sample in samples if (name, sample.get_feature_key(with_crop=True)) not in fitted
        ]
        if new_samples:
            new_by_class.append(new_samples)
    if not new_by_class:
        return []
    max_per_class = max(NEW_SAMPLE_BUDGET // len(new_by_class), 1)
    return [sample for samples in new_by_class for sample in samples[-max_per_class:]]
