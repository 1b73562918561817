"""`Model`: a training set, and the classifiers that are fitted to it."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import numpy as np

from shapescope.core.classifiers.prediction import Prediction
from shapescope.core.data.samples import Sample, encode_classes, normalise_name
from shapescope.core.data.size_basis import SizeBasis, SizedShape
from shapescope.core.data.training_set import FittedArrays, PretrainedBase, TrainingSet
from shapescope.core.descriptors.size import SizeUnit
from shapescope.core.detection.detector import find_shapes
from shapescope.core.geometry.shape import Shape
from shapescope.core.methods.base import Classifier, NamedArrays
from shapescope.core.methods.feature_table import FeatureCache
from shapescope.core.methods.registry import DEFAULT_METHODS, OPEN_SET_CLASSIFIER_TYPES, Method
from shapescope.core.model.serialisation import SUFFIX, ModelArchive, read_archive, write_archive
from shapescope.core.model.training import (
    MALFORMED_ARRAY_ERRORS,
    compute_class_outlines,
    fit_classifiers,
    restore_classifiers,
)
from shapescope.core.model.visibility import compute_min_named_area, compute_visibility_strangeness
from shapescope.core.segmentation.options import Segmentation
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array, ImageArray
from shapescope.core.utils.errors import ShapescopeError
from shapescope.core.utils.progress import ProgressCallback, ignore_progress

PRETRAINED_MODELS = ("sketches", "fingers", "hands", "leaves")
UNTITLED_ORIGIN = "untitled"
DEFAULT_STRICTNESS = 0.5
STRICTNESS_EXPONENT = 1.5  # strangeness scales with this power of the strictness over its default
HAND_CLASS = "hand"
HAND_PRIOR_ODDS = 1000.0  # for `HAND_CLASS` against each other class, where segmentation found a hand
# Divides the strangeness in a pretrained model of hands, if segmentation has recognised the shape as a hand.
DETECTED_HAND_TOLERANCE = 5.0
HAND_MATCH_STRANGENESS = 0.6  # at most, of a hand that segmentation and its silhouette agree on
HAND_MISMATCH_STRANGENESS = 2.0  # of a hand whose silhouette is still more like something else
MISSING_SIZE_STRANGENESS = 1000.0  # of a shape whose size cannot be compared with the samples'


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A training set and its fitted classifiers.

    A model's predictions never change. Only `fit_methods` modifies it, by adding classifiers.

    Attributes
    ----------
    origin : str
        The name of a pretrained model, the path from which the model was loaded, or `UNTITLED_ORIGIN`.
    classes : list of str
        In the order of a prediction's scores.
    training_set : TrainingSet
    mean_outlines : ndarray
        For each class, as `compute_class_outlines` returns them.
    classifiers : dict of Classifier
        The methods that are fitted so far.
    """

    origin: str
    classes: list[str]
    training_set: TrainingSet
    mean_outlines: Array
    classifiers: dict[Method, Classifier] = field(default_factory=dict)

    @classmethod
    def load(cls, name_or_path: str | Path = PRETRAINED_MODELS[0]) -> Model:
        """Load a pretrained model by its name, or a `.shapescope` file."""
        archive = read_archive(_find_model_file(name_or_path))
        training_set = archive.training_set
        if training_set.base and not training_set.base.fitted_arrays:
            training_set = _substitute_shipped_base(training_set, training_set.base)
        mean_outlines = archive.mean_outlines
        if mean_outlines is None:
            mean_outlines = compute_class_outlines(training_set, max_sample_count=1)
        model = cls(str(name_or_path), archive.classes, training_set, mean_outlines)
        return model.with_fitted_arrays(archive.fitted_arrays)

    @classmethod
    def from_training_set(cls, training_set: TrainingSet) -> Model:
        """Create a model that fits each method on first use, or in `fit_methods`."""
        mean_outlines = compute_class_outlines(training_set)
        return cls(UNTITLED_ORIGIN, training_set.predictable_classes, training_set, mean_outlines)

    @classmethod
    def train(
        cls,
        samples: Sequence[Sample],
        settings: Settings | None = None,
        methods: Iterable[str] = DEFAULT_METHODS,
        progress: ProgressCallback = ignore_progress,
    ) -> Model:
        """Create a model of `samples` and fit `methods`. Any other method is fitted on first use.

        Unless `settings` has a segmentation of its own, the model stores that of the samples.
        """
        classes, _, _ = encode_classes(samples)
        settings = _adopt_segmentation(settings or Settings(), samples)
        SizeBasis(samples, settings).check_requested_unit()
        model = cls.from_training_set(
            TrainingSet(tuple(classes), tuple(samples), settings).without_unused_crops()
        )
        model.fit_methods(*methods, progress=progress)
        return model

    def extended(self, samples: Iterable[Sample]) -> Model:
        """Return a new model that also has `samples`, and any new classes among them.

        It warns if they lack this model's `size_unit`, so that the new model has a less reliable one.
        """
        training_set = self.editable_training_set.with_samples(samples).without_unused_crops()
        training_set.size_basis.check_requested_unit()
        if self.samples and training_set.size_basis.unit != self.size_unit:
            warnings.warn(training_set.size_basis.describe_unit(), stacklevel=2)
        model = Model.from_training_set(training_set)
        model.fit_methods(*DEFAULT_METHODS)
        return model

    @property
    def name(self) -> str:
        """The `origin` without its directory and suffix."""
        return Path(self.origin).stem

    @property
    def settings(self) -> Settings:
        """The settings of the training set."""
        return self.training_set.settings

    @property
    def samples(self) -> tuple[Sample, ...]:
        """The training samples. A pretrained model has none."""
        return self.training_set.samples

    @property
    def size_unit(self) -> SizeUnit | None:
        """The unit in which sizes are compared: "mm", "frame" or "px". None without the setting `sized`."""
        return self.training_set.size_basis.unit

    @property
    def is_pretrained(self) -> bool:
        """Whether the model has classes but no samples to refit them from, as a shipped model does."""
        return bool(self.classes) and not self.training_set.predictable_classes

    @property
    def methods(self) -> list[Method]:
        """The methods that are fitted, or that can be."""
        if self.is_pretrained:
            return list(self.classifiers)
        return list(DEFAULT_METHODS if self.training_set.base else Method)

    @cached_property
    def editable_training_set(self) -> TrainingSet:
        """The training set from which edits start. That of a pretrained model has the model as its base."""
        if not self.is_pretrained:
            return self.training_set
        base = PretrainedBase(self.name, self.classes, self.mean_outlines, self.fitted_arrays)
        return replace(self.training_set, base=base, class_mapping=tuple(self.classes))

    @property
    def fitted_arrays(self) -> FittedArrays:
        """The state of each fitted method, for a model file or another process."""
        return {str(method): classifier.arrays for method, classifier in self.classifiers.items()}

    def with_fitted_arrays(self, fitted_arrays: Mapping[str, NamedArrays]) -> Model:
        """Return a copy with the classifiers of `fitted_arrays`, which must belong to this training set."""
        restored = restore_classifiers(self.training_set, fitted_arrays)
        return replace(self, classifiers=self.classifiers | restored)

    def save(self, path: str | Path) -> None:
        """Write a `.shapescope` file atomically."""
        archive = ModelArchive(self.training_set, self.classes, self.mean_outlines, self.fitted_arrays)
        write_archive(archive, Path(path))

    def get_class_index(self, name: str) -> int:
        """Return the index of a class in a prediction's scores."""
        name = normalise_name(name)
        if name not in self.classes:
            raise ShapescopeError(f"The model {self.name} has no class {name!r}: check its spelling.")
        return self.classes.index(name)

    def get_classifier(self, method: str) -> Classifier:
        """Return the classifier of `method`, and fit it first if necessary."""
        if method not in self.classifiers:
            self.fit_methods(method)
        return self.classifiers[Method(method)]

    def find_shapes(self, picture: ImageArray, segmentation: Segmentation | None = None) -> list[Shape]:
        """Segment a still image, and return its shapes, largest first.

        Parameters
        ----------
        picture : ndarray of shape (height, width, 3) or (height, width)
            8-bit RGB or grey, or a boolean mask in which True is the foreground.
        segmentation : Segmentation, optional
            Replaces `settings.segmentation`, with which the model was trained.
        """
        _, shapes = find_shapes(picture, self.settings, segmentation)
        return shapes

    def classify(
        self,
        shape: Shape,
        method: str = Method.FAST,
        strictness: float = DEFAULT_STRICTNESS,
        *,
        image: ImageArray | None = None,
    ) -> Prediction:
        """Predict the class of one shape.

        Parameters
        ----------
        shape : Shape
        method : str
            A `Method`. One that the model lacks is first fitted from its samples.
        strictness : float
            From 0, at which no shape is unknown, to 1, at which all but close matches are.
        image : ndarray of shape (height, width, 3) or (height, width), optional
            The image in which `shape` was found. For the setting `appearance`, it replaces
            `shape.pixels`, which `find_shapes` provides. With neither, the shape alone decides.
        """
        if not 0 <= strictness <= 1:
            raise ShapescopeError(f"strictness cannot be {strictness}: choose from 0 to 1.")
        classifier = self.get_classifier(method)
        sized_shape = SizedShape(shape)
        if method in OPEN_SET_CLASSIFIER_TYPES:  # the others ignore size
            sized_shape = self.training_set.size_basis.prepare_shape(shape)
        try:
            scores, strangeness = classifier.predict_scores(
                classifier.compute_features(sized_shape.shape, image)
            )
            if scores.shape != (len(self.classes),):
                raise ValueError(f"scores has the shape {scores.shape} for {len(self.classes)} classes")
        except MALFORMED_ARRAY_ERRORS as error:
            if not Path(self.origin).is_file():
                raise
            raise ShapescopeError(
                f"{self.origin} is damaged: export its samples, and train it again."
            ) from error
        is_excluded = self._is_excluded_for_hands if shape.is_hand else None
        if is_excluded is not None:
            scores = np.where(is_excluded, scores / HAND_PRIOR_ODDS, scores)
            scores /= scores.sum()
            if is_excluded[scores.argmax()]:
                strangeness = max(strangeness, HAND_MISMATCH_STRANGENESS)
            elif self.classes[scores.argmax()] == HAND_CLASS:
                strangeness = min(strangeness, HAND_MATCH_STRANGENESS)
        if shape.is_hand and self.settings.only_hands and self._is_pretrained_class[scores.argmax()]:
            strangeness /= DETECTED_HAND_TOLERANCE
        if method in OPEN_SET_CLASSIFIER_TYPES:
            strangeness = max(strangeness, compute_visibility_strangeness(shape, self._min_named_area))
        if not sized_shape.is_comparable:
            strangeness = max(strangeness, MISSING_SIZE_STRANGENESS)
        strangeness *= (strictness / DEFAULT_STRICTNESS) ** STRICTNESS_EXPONENT
        label_index = None if strangeness > 1 else int(scores.argmax())
        return Prediction(self.classes, scores, str(method), strangeness, label_index, sized_shape.notice)

    def fit_methods(
        self,
        *methods: str,
        progress: ProgressCallback = ignore_progress,
        feature_cache: FeatureCache | None = None,
    ) -> None:
        """Fit those of `methods` that are not fitted yet.

        Parameters
        ----------
        *methods : str
        progress : ProgressCallback
        feature_cache : FeatureCache, optional
            As in `FeatureTable`.
        """
        requested = dict.fromkeys(map(Method, methods))
        missing = [method for method in requested if method not in self.classifiers]
        if not missing:
            return
        if not self.classes:
            raise ShapescopeError(f"The model {self.name} knows no class yet: add samples to it in Teach.")
        if unavailable := [method for method in missing if method not in self.methods]:
            raise ShapescopeError(
                f"The model {self.name} has no samples to learn {unavailable[0]} from for all its classes: "
                "use one that you trained."
            )
        self.classifiers.update(fit_classifiers(self.training_set, missing, progress, feature_cache))

    @cached_property
    def _min_named_area(self) -> float:
        return compute_min_named_area(self.samples)

    @cached_property
    def _is_excluded_for_hands(self) -> Array | None:
        """Which classes a hand cannot be: the pretrained ones other than "hand". None without "hand"."""
        if HAND_CLASS not in self.classes:
            return None
        return self._is_pretrained_class & (np.array(self.classes) != HAND_CLASS)

    @cached_property
    def _is_pretrained_class(self) -> Array:
        """Which classes have no sample of the user's."""
        sample_labels = {sample.label for sample in self.samples}
        return np.array([name not in sample_labels for name in self.classes])

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle classifiers as arrays. scikit-learn pickles between processes; model files never do."""
        arguments = (self.origin, self.classes, self.training_set, self.mean_outlines)
        if not self.classifiers:
            return Model, arguments
        return Model.with_fitted_arrays, (Model(*arguments), self.fitted_arrays)

    def __repr__(self) -> str:
        return f"Model({self.name!r}, {len(self.classes)} classes, {len(self.samples)} samples)"


def _adopt_segmentation(settings: Settings, samples: Sequence[Sample]) -> Settings:
    """Replace the default segmentation in `settings` by that of the first sample that has one."""
    segmentation = next((sample.segmentation for sample in samples if sample.segmentation), None)
    if segmentation and settings == settings.with_segmentation(Segmentation()):
        return settings.with_segmentation(segmentation)
    return settings


def _find_model_file(name_or_path: str | Path) -> Traversable:
    path: Traversable = Path(name_or_path)
    if name_or_path in PRETRAINED_MODELS:
        path = resources.files("shapescope.trained") / f"{name_or_path}{SUFFIX}"
    if not path.is_file():
        raise ShapescopeError(
            f"There is no model {name_or_path}: name a .shapescope file, or {', '.join(PRETRAINED_MODELS)}."
        )
    return path


def _substitute_shipped_base(training_set: TrainingSet, base: PretrainedBase) -> TrainingSet:
    """Replace a base whose arrays are outdated, or were left out of an autosave, with this release's."""
    shipped = Model.load(base.name).editable_training_set.base if base.name in PRETRAINED_MODELS else None
    if shipped is None or not set(base.classes) <= set(shipped.classes):
        raise ShapescopeError(
            f"This model is built on {base.name}, which this Shapescope cannot rebuild: "
            "export its samples with the version that saved it."
        )
    current_names = dict(zip(base.classes, training_set.class_mapping, strict=True))
    class_mapping = tuple(current_names.get(name) for name in shipped.classes)
    return replace(training_set, base=shipped, class_mapping=class_mapping)
