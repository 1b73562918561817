"""The descriptors and the methods as scikit-learn estimators.

`X` is a sequence of masks or images of any sizes, each of which contributes its largest shape.
scikit-learn takes a second to import, so `shapescope.core` does not import this module.
"""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from shapescope.core.data.samples import Sample
from shapescope.core.descriptors.side_descriptor import compute_side_vectors
from shapescope.core.detection.detector import find_shapes
from shapescope.core.geometry.shape import Shape
from shapescope.core.methods.bscp import BscpTrainer
from shapescope.core.model.model import Model
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array, ImageArray
from shapescope.core.utils.errors import ShapescopeError
from shapescope.core.utils.progress import ignore_progress, map_in_threads


class _BaseShapeEstimator(BaseEstimator):
    """An estimator whose parameters, except `method`, are fields of `Settings`."""

    def _build_settings(self) -> Settings:
        return Settings(**{name: value for name, value in self.get_params().items() if name != "method"})

    def _map_shapes[Result](
        self, X: Iterable[ImageArray], function: Callable[[Shape], Result]
    ) -> list[Result]:
        """Apply `function` to the largest shape of each image, in threads."""
        settings = self._build_settings()
        images = list(X)
        # Iterating over a single image yields rows, of the shape (width,) or (width, 3).
        if not images or np.ndim(images[0]) < 2 or np.shape(images[0])[1:] == (3,):
            raise ShapescopeError("X must be a list of masks or images: for a single one, write [mask].")

        def process_image(index: int) -> Result:
            _, shapes = find_shapes(images[index], settings)
            if not shapes:
                raise ShapescopeError(f"X[{index}] shows no shape: leave it out.")
            return function(shapes[0])

        return list(map_in_threads("", process_image, range(len(images)), ignore_progress))

    def _make_unlabelled_samples(self, X: Iterable[ImageArray]) -> list[Sample]:
        return self._map_shapes(X, lambda shape: Sample.of(shape, "", ""))


class SideDescriptor(TransformerMixin, _BaseShapeEstimator):
    """The U×V side descriptor as published, which is not rotation-invariant."""

    def __init__(
        self,
        sides: int = Settings.sides,
        rows: int = Settings.rows,
        smoothing: bool = Settings.smoothing,  # noqa: FBT001 - released as positional
        norm: str = Settings.norm.value,
        kernel_order: int = Settings.kernel_order,
    ) -> None:
        self.sides = sides
        self.rows = rows
        self.smoothing = smoothing
        self.norm = norm
        self.kernel_order = kernel_order

    def fit(self, X: Iterable[ImageArray], y: object = None) -> Self:
        """Validate the parameters. Nothing is learned from `X`."""
        self.settings_ = self._build_settings()
        return self

    def transform(self, X: Iterable[ImageArray]) -> Array:
        """Return the descriptors, of shape (len(X), sides * rows * (2 * kernel_order + 1))."""
        check_is_fitted(self)
        vectors = self._map_shapes(
            X, lambda shape: compute_side_vectors(shape.standardised_outline, self.settings_)[0]
        )
        return np.array(vectors)


class BscpDescriptor(TransformerMixin, _BaseShapeEstimator):
    """The bag of skeleton-associated contour parts."""

    def __init__(
        self,
        codebook_size: int = Settings.codebook_size,
        reference_points: int = Settings.reference_points,
        thickness_bins: int = Settings.thickness_bins,
        dimensions: int = Settings.dimensions,
        pyramid_levels: int = Settings.pyramid_levels,
    ) -> None:
        self.codebook_size = codebook_size
        self.reference_points = reference_points
        self.thickness_bins = thickness_bins
        self.dimensions = dimensions
        self.pyramid_levels = pyramid_levels

    def fit(self, X: Iterable[ImageArray], y: object = None) -> Self:
        """Fit the codebook to the fragments of `X`."""
        self.settings_ = self._build_settings()
        self.bag_ = BscpTrainer(self._make_unlabelled_samples(X), self.settings_).bag
        return self

    def transform(self, X: Iterable[ImageArray]) -> Array:
        """Return the descriptors, of shape (len(X), size), with rows of unit length."""
        check_is_fitted(self)
        return np.array(self._map_shapes(X, self.bag_))


class ShapeClassifier(ClassifierMixin, _BaseShapeEstimator):
    """Any method as a closed-set classifier. Its `model_` can also report a shape as unknown."""

    def __init__(
        self,
        method: str = "fast",
        upright: bool = False,  # noqa: FBT001, FBT002 - released as positional
        sized: bool = False,  # noqa: FBT001, FBT002
        fill_outlines: bool = False,  # noqa: FBT001, FBT002
        *,
        appearance: bool = False,
        size_unit: str = Settings.size_unit.value,
    ) -> None:
        self.method = method
        self.upright = upright
        self.sized = sized
        self.fill_outlines = fill_outlines
        self.appearance = appearance
        self.size_unit = size_unit

    def fit(self, X: Iterable[ImageArray], y: Any) -> Self:
        """Train `model_`, with each image in a group of its own."""
        check_consistent_length(X, y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        samples = [
            replace(sample, label=str(self.classes_[labels[index]]), group=str(index))
            for index, sample in enumerate(self._make_unlabelled_samples(X))
        ]
        self.model_ = Model.train(samples, self._build_settings(), [self.method])
        return self

    def predict_proba(self, X: Iterable[ImageArray]) -> Array:
        """Return the (len(X), class_count) scores, in the order of `classes_`."""
        check_is_fitted(self)
        order = [self.model_.get_class_index(str(name)) for name in self.classes_]
        predictions = self._map_shapes(X, lambda shape: self.model_.classify(shape, self.method))
        for notice in {prediction.notice for prediction in predictions} - {""}:
            warnings.warn(notice, stacklevel=2)
        return np.array([prediction.scores[order] for prediction in predictions])

    def predict(self, X: Iterable[ImageArray]) -> Array:
        """Return the most probable of `classes_` for each image."""
        labels = self.predict_proba(X).argmax(axis=1)  # first, since it checks that `classes_` exists
        return self.classes_[labels]
