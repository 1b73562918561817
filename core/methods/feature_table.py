"""The features of a set of samples, computed once for all methods and splits."""

import copy
import threading
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from shapescope.core.data.samples import FeatureKey, Sample
from shapescope.core.descriptors.pixel_crop import vary_lighting
from shapescope.core.descriptors.similarity import SimilarityKernel
from shapescope.core.descriptors.spec import ObjectCrop
from shapescope.core.geometry.augmentation import add_stray_strokes, augment_shape, occlude_shape
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.progress import ProgressCallback, map_in_threads

type Features = dict[str, Array]  # of one object, by the extractor's name
type FeatureCache = dict[FeatureKey, Features]  # of a sample and its augmented copies
# Methods that use the same name mean the same extractor, and share its column.
type Extractors = dict[str, FeatureExtractor]


class _CopyKind(Enum):
    WHOLE = auto()
    OCCLUDED = auto()
    OCCLUDED_BY_KNOWN_CAUSE = auto()


AUGMENTATION_BUDGET = 2000  # augmented copies of all samples together
MIN_AUGMENTED_COPIES = 5  # of one sample
MAX_AUGMENTED_COPIES = 12
# What follows a sample, repeatedly. The order is fixed, so that cached copies serve a table of any size.
COPY_CYCLE = (_CopyKind.OCCLUDED, _CopyKind.WHOLE, _CopyKind.OCCLUDED_BY_KNOWN_CAUSE, _CopyKind.WHOLE)
MAX_CACHED_GRAM_SIZE = 3500  # samples; above it, similarities are recomputed on demand


class FeatureExtractor(NamedTuple):
    """A descriptor bound to a model's settings: one column of a `FeatureTable`."""

    compute: Callable[[ObjectCrop], Array]
    is_augmented: bool = False  # training adds tilted, rescaled and occluded copies
    is_size_sensitive: bool = False  # the copies must keep their size
    needs_pixels: bool = False  # it returns zeros for an object without them
    is_drawn: bool = False  # the samples may be pen drawings, so some copies get stray strokes


def disable_augmentation(extractors: Extractors) -> Extractors:
    """Return the same extractors, for a table without augmented copies."""
    return {name: extractor._replace(is_augmented=False) for name, extractor in extractors.items()}


def list_pixel_columns(extractors: Extractors) -> list[str]:
    """Return the names of the extractors that need pixels."""
    return [name for name, extractor in extractors.items() if extractor.needs_pixels]


class FeatureTable:
    """A row for each sample and a column for each extractor.

    Parameters
    ----------
    samples : sequence of Sample
    extractors : dict of FeatureExtractor
    progress : ProgressCallback
    feature_cache : FeatureCache, optional
        Read and filled. All tables that share it must have the same settings.

    Attributes
    ----------
    columns : dict of ndarray of shape (sample_count, copy_count, ...), float32
        Copy 0 is the sample itself.
    has_crop : ndarray of shape (sample_count,), bool
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        extractors: Extractors,
        progress: ProgressCallback,
        feature_cache: FeatureCache | None = None,
    ) -> None:
        self.sample_count = len(samples)
        self.columns: dict[str, Array] = {}
        self._extractors = extractors
        self._copy_counts = _count_variants(extractors, len(samples))
        self._gram_matrices: dict[str, Array] = {}
        self._gram_lock = threading.Lock()
        self._pixel_columns = list_pixel_columns(extractors)
        self.has_crop = np.array([sample.crop is not None for sample in samples], bool)

        def compute_row(index: int) -> Features:
            return self._compute_row(samples[index], feature_cache)

        for index, row in enumerate(map_in_threads("Describing", compute_row, range(len(samples)), progress)):
            for name, vectors in row.items():
                if index == 0:
                    self.columns[name] = np.empty((len(samples), *vectors.shape), np.float32)
                self.columns[name][index] = vectors

    def get_row(self, index: int) -> Features:
        """Return the features of one sample, without its augmented copies."""
        return {name: column[index, 0] for name, column in self.columns.items()}

    def get_relit_row(self, index: int) -> Features:
        """Return the same, but with any appearance under the lighting of the last augmented copy."""
        return self.get_row(index) | {name: self.columns[name][index, -1] for name in self._pixel_columns}

    def with_imputed_appearance(self, rows: Array, labels: Array) -> FeatureTable:
        """Give each of `rows` without a crop the appearance of one of `rows` with its label, if any."""
        has_crop = self.has_crop[rows]
        if has_crop.all() or not self._pixel_columns:
            return self
        source_rows = np.arange(self.sample_count)
        for label in np.unique(labels[has_crop]):
            missing_rows = rows[(labels == label) & ~has_crop]
            source_rows[missing_rows] = np.resize(rows[(labels == label) & has_crop], len(missing_rows))
        table = copy.copy(self)
        table.columns = self.columns | {name: self.columns[name][source_rows] for name in self._pixel_columns}
        table._gram_matrices = {}
        return table

    def compute_similarities(
        self, name: str, kernel: SimilarityKernel, rows: Array, reference_rows: Array
    ) -> Array:
        """Return the (len(rows), len(reference_rows)) similarities in the column `name`.

        The result is cached by `name`, so a column must always be used with the same `kernel`.
        """
        vectors = self.columns[name][:, 0]
        if len(vectors) > MAX_CACHED_GRAM_SIZE:
            return kernel(vectors[rows], vectors[reference_rows])
        with self._gram_lock:
            if name not in self._gram_matrices:
                self._gram_matrices[name] = kernel(vectors, vectors)
        return self._gram_matrices[name].take(rows, axis=0).take(reference_rows, axis=1)

    def _compute_row(self, sample: Sample, feature_cache: FeatureCache | None) -> Features:
        key = sample.get_feature_key(with_crop=bool(self._pixel_columns))
        row = {} if feature_cache is None else feature_cache.setdefault(key, {})
        missing = {name: count for name, count in self._copy_counts.items() if len(row.get(name, ())) < count}
        if missing:
            crops = self._make_variants(sample, max(missing.values()))
            for name, count in missing.items():
                row[name] = np.array([self._extractors[name].compute(crop) for crop in crops[:count]])
        return {name: row[name][:count] for name, count in self._copy_counts.items()}

    def _make_variants(self, sample: Sample, copy_count: int) -> list[ObjectCrop]:
        """Return the sample itself, followed by its augmented copies."""
        is_size_sensitive = any(extractor.is_size_sensitive for extractor in self._extractors.values())
        is_drawn = any(extractor.is_drawn for extractor in self._extractors.values())
        # Seeded by the mask, so that a sample's copies do not depend on the other samples.
        rng = np.random.default_rng(zlib.crc32(sample.png))
        original = sample.decode_shape()
        shapes = [original]
        for kind in islice(cycle(COPY_CYCLE), copy_count - 1):
            if kind == _CopyKind.WHOLE:
                shape = augment_shape(original, rng, preserve_size=is_size_sensitive)
                has_stray_strokes = is_drawn and len(shapes) > MIN_AUGMENTED_COPIES and not shape.holes
                shapes.append(add_stray_strokes(shape, rng) if has_stray_strokes else shape)
            else:
                is_cause_known = kind == _CopyKind.OCCLUDED_BY_KNOWN_CAUSE
                whole_shape = shapes[-1]
                shapes.append(occlude_shape(whole_shape, rng, is_cause_known=is_cause_known))
        if is_size_sensitive:
            shapes = [
                replace(shape, frame_size=original.frame_size, scale=original.scale) for shape in shapes
            ]
        if original.pixels is None or not self._pixel_columns:
            return [ObjectCrop(shape) for shape in shapes]
        # A generator of its own, so that the shapes are the same with and without pixels.
        lighting_rng = np.random.default_rng(zlib.crc32(original.pixels))
        copies = [ObjectCrop(shape, vary_lighting(original.pixels, lighting_rng)) for shape in shapes[1:]]
        return [ObjectCrop(original, original.pixels), *copies]


def select_whole_copies(vectors: Array) -> Array:
    """Return a view of a column's (sample_count, copy_count, size) `vectors` without the occluded copies."""
    return vectors[:, ::2]


def _count_variants(extractors: Extractors, sample_count: int) -> dict[str, int]:
    """Return each column's number of vectors per sample, including the sample itself."""
    budget = AUGMENTATION_BUDGET // max(sample_count, 1)
    copy_count = 1 + int(np.clip(budget, MIN_AUGMENTED_COPIES, MAX_AUGMENTED_COPIES))
    return {name: copy_count if extractor.is_augmented else 1 for name, extractor in extractors.items()}
